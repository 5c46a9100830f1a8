#include "collector/store/store.h"

#include "collector/python/code_names.h"
#include "collector/store/jit_map.h"
#include "collector/store/jit_symbols.h"
#include "collector/store/live_file.h"
#include "collector/store/module_records.h"
#include "collector/store/process_record.h"
#include "collector/store/program_records.h"
#include "collector/store/tables.h"
#include "collector/store/wait_boards.h"
#include "collector/system/calibration.h"
#include "collector/system/log.h"
#include "collector/system/this_process.h"
#include "runtime/safe/format/loss_cause.h"

namespace strobo::collector {
namespace {

using format::BlobKind;
using Place = Table::Place;
using State = Table::State;

/// Bounds what a crash of the whole node can lose.
constexpr Nanoseconds kLongestWaitInLiveFile = 60 * kSecond;

/// What only the holder of the writer's role touches.
struct Store {
    PendingBlobs pending;
    Nanoseconds retry_at;
    int error;  ///< Of the last write that failed.
    SampleCount lost;
} store;

std::atomic<bool> has_process_record;
/// When the oldest of what is unwritten came; 0 if nothing is.
std::atomic<Nanoseconds> unwritten_since;
std::atomic<bool> some_table_stays_in_memory;
std::atomic<uint64_t> dropped_samples, dropped_threads;
std::atomic<Nanoseconds> dropped_time;

bool samples_wait_in_memory() noexcept { return !host_file_is_local() || some_table_stays_in_memory; }

Nanoseconds time_to_write(Nanoseconds since) noexcept {
    return since + (samples_wait_in_memory() ? longest_wait_in_memory(since) : kLongestWaitInLiveFile);
}

template <typename Visit>
void for_each_table(Visit visit) noexcept {
    for (Table* table : all_tables()) {
        if (table != nullptr) visit(*table);
    }
}

/// Makes the table the writer's, unless its borrower takes too long over a sample.
bool seal_within(Table& table, Nanoseconds patience) noexcept {
    for (const Nanoseconds end = monotonic_now() + patience; table.state != State::sealed;
         sleep_for(50 * kMicrosecond)) {
        if (table.try_borrow()) return table.seal(), true;
        if (monotonic_now() > end) return false;
    }
    return true;
}

void add_process_record() noexcept {
    if (has_process_record) return;
    has_process_record = store.pending.add(BlobKind::process, [](format::Message& message) {
        encode_process(message);
        if (!host_file_is_local() || pinned_descriptor >= 0)
            message.number(format::ProcessField::flush_age, kPromisedLoss);
    });
}

int write_pending(const FileAccess& access, bool are_last = false) noexcept {
    const int error = store.pending.write(access, are_last);
    store.retry_at = error != 0 ? this_process.age() + kSecond : 0;
    if (error != 0) return store.error = error;
    for_each_table([](Table& table) {
        if (table.state != State::sealed || !std::exchange(table.awaits_write, false)) return;
        table.histogram.next_batch();
        table.give_back();
    });
    return 0;
}

/// Repeats `add`, which returns false when the pending blobs are full, for as long as writing them makes room.
template <typename Add>
void add_all(const FileAccess& access, Add add) noexcept {
    while (!add() && !store.pending.is_empty() && this_process.age() >= store.retry_at && write_pending(access) == 0)
        continue;
}

void store_records(const FileAccess& access) noexcept {
    add_process_record();
    add_all(access, [&] { return store_module_records(access, store.pending); });
    add_all(access, [] { return store_program_records(store.pending); });
    add_all(access, [] { return python::store_code_names(store.pending); });
    add_all(access, [] { return store_jit_symbols(store.pending); });
}

/// A table in the live file keeps its content until the blob is in the other file. One in memory has no reason to.
bool make_blob_of(Table& table) noexcept {
    if (table.state != State::sealed || table.awaits_write) return true;
    format::Histogram& histogram = table.histogram;
    if (histogram.is_empty()) return table.give_back(), true;
    const bool is_live = table.place == Place::live_file;
    const format::Cost cost = is_live ? format::Cost{} : histogram.cpu_samples();
    const auto encode = [&](format::Message& message) {
        histogram.encode(message);
        if (!is_live) message.number(format::SamplesField::outside_live_file, 1);
    };
    if (!store.pending.add(BlobKind::samples, encode, {cost.samples, cost.value})) return false;
    // Counting the samples takes a pass over the table.
    if (debug_log) {
        debug("flushing table ", table.number, ": ", histogram.extent().entries, " entries, ",
              histogram.cpu_samples().samples, " samples");
    }
    table.awaits_write = is_live;
    if (is_live) return true;
    if (table.place == Place::wants_live_file) table.place = Place::memory;
    histogram.next_batch();
    table.give_back();
    return true;
}

void move_to_live_file(const FileAccess& access, Table& table) noexcept {
    format::LiveTable* place = host_file_is_local() ? take_live_place(access) : nullptr;
    const bool was_full = table.state == State::sealed;
    if (place != nullptr && seal_within(table, 100 * kMillisecond)) {
        table.histogram.move_to(*place);
        table.place = Place::live_file;
        // Its borrower may have filled it meanwhile. If so, the next one finds that out again.
        if (!was_full) table.give_back();
        return;
    }
    if (place != nullptr) return give_up_live_place(*place);
    debug("table ", table.number, " stays in memory");
    table.place = Place::memory_for_good;
    some_table_stays_in_memory = true;
}

/// So that the count survives a kill, or an end that can't be written.
format::LiveTable* note_loss_in_live_file(SampleCount lost, int error) noexcept {
    for (Table* table : all_tables()) {
        if (table == nullptr || table->place != Place::live_file) continue;
        format::LiveTable& live = table->histogram.table();
        if (lost.samples > 0)
            format::set_row(live.lost, {lost.samples, static_cast<uint64_t>(lost.time), static_cast<uint64_t>(error)});
        return &live;
    }
    return nullptr;
}

SampleCount all_lost() noexcept { return {store.lost.samples + dropped_samples, store.lost.time + dropped_time}; }
int cause_of_loss() noexcept { return store.error != 0 ? store.error : format::kWriterTooSlow; }

/// What could not be written, and is in no live table either, is lost.
void give_up_unwritten() noexcept {
    const auto lose = [](SampleCount more) {
        store.lost = {store.lost.samples + more.samples, store.lost.time + more.time};
    };
    lose(store.pending.discard());
    for_each_table([&](Table& table) {
        table.awaits_write = false;
        if (table.state != State::sealed || table.place == Place::live_file) return;
        const format::Cost cost = table.histogram.cpu_samples();
        lose({cost.samples, cost.value});
        table.histogram.next_batch();
        table.give_back();
    });
}

void leave_live_file(const FileAccess& access) noexcept {
    bool left = take_boards_from_live_file();
    for_each_table([&](Table& table) {
        if (table.place != Place::live_file || table.state != State::idle || !table.histogram.is_empty()) return;
        format::LiveTable& place = table.histogram.table();
        table.histogram.move_to(table.memory);
        table.place = Place::memory;
        give_up_live_place(place);
        left = true;
    });
    if (left) remove_live_file_if_unused(access);
}

void add_note(std::string_view text, bool is_loss) noexcept {
    if (text.empty()) return;
    store.pending.add(BlobKind::note, [&](format::Message& message) {
        message.text(format::NoteField::text, text);
        if (is_loss) message.number(format::NoteField::loss, 1);
    });
}

void add_end_record(const Finish& finish, int error) noexcept {
    // An errand's time is added as it ends, so the one that is running this has yet to be.
    const bool is_errand = raw_call(SYS_gettid) != finish.tid;
    const Nanoseconds finishing =
        read_clock(thread_clock(finish.tid)) - finish.began_at_cpu + (is_errand ? read_clock(thread_clock(0)) : 0);
    store.pending.add(BlobKind::end, [&](format::Message& message) {
        using Field = format::EndField;
        message.number(Field::ending, static_cast<uint64_t>(finish.ending));
        message.number(Field::time, this_process.age());
        message.number(Field::cpu, read_clock(CLOCK_PROCESS_CPUTIME_ID) + calibration::kAfterLastReading);
        message.number(Field::own_cpu, own_process_cpu + finishing);
        message.number(Field::own_calibrated_cpu, calibration::kAfterLastReading);
        if (!finish.reason.empty()) message.text(Field::reason, finish.reason);
        if (finish.broken_pipes != 0) message.number(Field::broken_pipes, finish.broken_pipes);
        if (finish.exit_status != 0) message.number(Field::exit_status, finish.exit_status);
        const SampleCount lost = all_lost();
        if (lost.samples == 0 && error == 0) return;
        message.number(Field::lost_samples, lost.samples);
        message.number(Field::lost_cpu, lost.time);
        message.number(Field::lost_errno, cause_of_loss());
    });
}

/// A process that ends before the writer came to its binaries spares a moment for the small ones.
Nanoseconds last_moment;
bool has_a_moment_left(const FileAccess& /*access*/) noexcept { return monotonic_now() < last_moment; }

void keep_binaries_briefly(const FileAccess& access) noexcept {
    last_moment = monotonic_now() + 10 * kMillisecond;
    keep_met_binaries(access, store.pending, has_a_moment_left);
}

}  // namespace

Nanoseconds note_unwritten(Nanoseconds now) noexcept {
    Nanoseconds none = 0;
    if (unwritten_since.load(std::memory_order_relaxed) != 0 ||
        !unwritten_since.compare_exchange_strong(none, std::max<Nanoseconds>(now, 1)))
        return kNever;
    // The process may fall asleep before the time comes, so the writer has to be there to wait for it.
    return samples_wait_in_memory() ? now : time_to_write(now);
}

void count_dropped_sample(Nanoseconds weight) noexcept {
    ++dropped_samples;
    dropped_time += weight;
}

void count_dropped_thread() noexcept { ++dropped_threads; }

bool unwritten_is_at_risk() noexcept { return samples_wait_in_memory() && unwritten_since != 0; }
bool has_anything_to_say() noexcept { return has_process_record || unwritten_since != 0; }
PendingBlobs& pending_blobs() noexcept { return store.pending; }

int open_store(const FileAccess& access) noexcept {
    add_process_record();
    return has_process_record ? write_pending(access, true) : ENOMEM;
}

void store_sealed_tables(const FileAccess& access) noexcept {
    add_process_record();
    for_each_table([&](Table& table) { add_all(access, [&] { return make_blob_of(table); }); });
}

Nanoseconds store_what_is_due(const FileAccess& access) noexcept {
    store_records(access);
    const size_t sealed = std::ranges::count_if(
        all_tables(), [](const Table* table) { return table != nullptr && table->state == State::sealed; });
    // A table that is full already needs no place in the live file.
    store_sealed_tables(access);
    for_each_table([&](Table& table) {
        if (table.place == Place::wants_live_file) move_to_live_file(access, table);
    });
    if (host_file_is_local()) move_boards_to_live_file(access);
    const Nanoseconds now = this_process.age();
    const bool is_time = unwritten_since != 0 && now >= time_to_write(unwritten_since);
    if (is_time) {
        unwritten_since = 0;
        for_each_table([&](Table& table) {
            if (!seal_within(table, 20 * kMillisecond)) note_unwritten(now);
        });
        if (!host_file_is_local()) add_all(access, [] { return store_open_waits(store.pending); });
    }
    store_sealed_tables(access);
    if (is_time || (sealed > 0 && host_file_is_local()))
        add_all(access, [&] { return store_jit_map(access, store.pending); });
    if ((is_time || host_file_is_local() || store.retry_at != 0) && now >= store.retry_at) write_pending(access);
    if (!store.pending.is_empty()) note_unwritten(now);
    if (dropped_samples > 0) note_loss_in_live_file(all_lost(), cause_of_loss());
    const Nanoseconds since = unwritten_since;
    return std::min(since != 0 ? time_to_write(since) : kNever, store.retry_at != 0 ? store.retry_at : kNever);
}

void prepare_to_lose_access(const FileAccess& access) noexcept {
    // One for the samples, and one for those that come while it is being written.
    Table* const tables[] = {borrow_table(nullptr, 0), borrow_table(nullptr, 0)};
    for (Table* table : tables) {
        if (table == nullptr) continue;
        if (table->place == Place::memory) table->place = Place::wants_live_file;
        table->give_back();
    }
    store_what_is_due(access);
    keep_binaries_briefly(access);
}

int close_store(const FileAccess& access, const Finish& finish) noexcept {
    store.retry_at = unwritten_since = 0;
    store_records(access);
    for_each_table([](Table& table) { seal_within(table, kSecond); });
    store_sealed_tables(access);
    add_all(access, [&] { return store_jit_map(access, store.pending); });
    if (!store.pending.has_room()) write_pending(access);
    keep_binaries_briefly(access);
    add_note(finish.note, false);
    add_note(finish.loss, true);
    if (const uint64_t count = dropped_threads.exchange(0))
        add_note(
            Text<128>("Threads that ended while every table was full are missing or incomplete: ", count, ".").view(),
            true);
    add_end_record(finish, 0);
    const int error = write_pending(access, true);
    if (error == 0) {
        leave_live_file(access);
        return all_lost().samples > 0 ? cause_of_loss() : 0;
    }
    give_up_unwritten();
    add_end_record(finish, error);
    format::LiveTable* live = note_loss_in_live_file(all_lost(), error);
    if (store.pending.write(access, true) != 0 && live != nullptr) {
        format::set_row(live->end,
                        {static_cast<uint64_t>(finish.ending), static_cast<uint64_t>(this_process.age()),
                         static_cast<uint64_t>(read_clock(CLOCK_PROCESS_CPUTIME_ID)), static_cast<uint64_t>(error)});
    }
    store.pending.discard();
    return error;
}

void reopen_store(const FileAccess& access) noexcept {
    for_each_table([](Table& table) {
        if (table.place == Place::live_file) std::ranges::fill(table.histogram.table().end, 0);
    });
    store.pending.add(BlobKind::resumed, [](format::Message&) {});
    write_pending(access, true);
}

void forget_store() noexcept {
    store = {};
    has_process_record = some_table_stays_in_memory = false;
    unwritten_since = dropped_time = 0;
    dropped_samples = dropped_threads = 0;
    forget_tables();
    forget_boards();
    forget_module_records();
    forget_jit_map();
    forget_jit_symbols();
    restart_program_records();
    python::forget_code_names();
}

}  // namespace strobo::collector

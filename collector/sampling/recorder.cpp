#include "collector/sampling/recorder.h"

#include "collector/python/mixed_stack.h"
#include "collector/store/store.h"
#include "collector/store/writer.h"

namespace strobo::collector {

using format::Measure;

uint16_t region_of(const SampledThread& thread) noexcept {
    const uint16_t region = thread.program_region.load(std::memory_order_relaxed);
    return region == 0 && thread.team.membership.is_open() ? thread.team.membership.opening->program_region : region;
}

Recorder::Recorder(const OwnStack& /*context*/, SampledThread& thread, Nanoseconds now, Nanoseconds cpu, bool is_busy,
                   Patience patience) noexcept
    : thread_(thread),
      now_(now),
      cpu_(cpu),
      spread_(is_busy ? thread.home_table : 0),
      patience_(patience),
      table_(borrow_table(thread.last_table, spread_, patience)) {
    if (table_ != nullptr) row_ = table_->histogram.find_thread(thread.serial());
}

Recorder::~Recorder() {
    if (table_ != nullptr) table_->give_back();
    if (spread_ == thread_.home_table) thread_.last_table = table_;
}

Walk Recorder::walk(const Registers& registers, std::span<format::Frame> frames) noexcept {
    frames[0] = format::kNoFrame;
    if (table_ == nullptr) return {1, 1, false};
    table_->unwinder.set_stack(thread_.stack());
    // Python tells only of the calling thread.
    if (&thread_ != this_thread) return table_->unwinder.walk(registers, frames);
    return python::walk_mixed_stack(table_->unwinder, registers, frames);
}

format::Frame Recorder::frame_at(uintptr_t address, bool maybe_unloaded) noexcept {
    return table_ != nullptr ? table_->unwinder.frame_at(address, maybe_unloaded) : format::kNoFrame;
}

Walk Recorder::walk_call(uintptr_t function, const Registers& caller, std::span<format::Frame> room) noexcept {
    room[0] = frame_at(function);
    Walk callers = caller.pc != 0 ? walk(caller, room.subspan(1, kOwnFrames)) : Walk{0, 0, true};
    ++callers.count;
    return callers;
}

void Recorder::change_table() noexcept {
    table_->seal();
    want_writer(now_);
    table_ = borrow_table(nullptr, spread_, patience_);
    row_.reset();
}

void Recorder::describe_thread() noexcept {
    if (table_ == nullptr) return;
    if (cpu_ == kNotRead) cpu_ = thread_.cpu_now();
    uint64_t row[format::thread_words(format::kMaxEvents)];
    thread_.describe(row, now_, cpu_);
    while (table_ != nullptr && !(row_ = table_->histogram.set_thread(row))) change_table();
    thread_.described_slice = format::Slices::at(now_);
    want_writer(note_unwritten(now_));
}

void Recorder::add_at(Nanoseconds time, format::Stack stack, Measure measure, format::OpenMpState state,
                      const format::Cost& cost) noexcept {
    format::EntryKey key{
        .slice = static_cast<uint16_t>(format::Slices::at(time)), .region = region_of(thread_), .measure = measure};
    key.openmp = static_cast<uint8_t>(state) & 3;
    if (thread_.label && measure < Measure::overflow) return add_labelled(stack, thread_.label, key, cost);
    if (thread_.team.is_in_single && measure < Measure::overflow && stack.frames[0] != format::kNoFrame)
        return add_labelled(stack, format::kInSingle, key, cost);
    add_entry(stack, key, cost);
}

[[gnu::noinline]] void Recorder::add_labelled(format::Stack stack, format::Label label, format::EntryKey key,
                                              const format::Cost& cost) noexcept {
    format::Frame frames[format::Stack::kMaxFrames + 1];
    frames[0] = label.as_frame();
    std::ranges::copy(stack.frames, frames + 1);
    add_entry({{frames, stack.frames.size() + 1}, stack.whole}, key, cost);
}

void Recorder::add_entry(format::Stack stack, format::EntryKey key, const format::Cost& cost) noexcept {
    using Added = format::Histogram::Added;
    const Measure measure = key.measure;
    for (;; change_table()) {
        if (!row_ || thread_.described_slice != format::Slices::at(now_)) describe_thread();
        if (table_ == nullptr) break;
        key.thread = *row_ % format::LiveTable::kThreads;
        const Added added = table_->histogram.add(stack, key, cost);
        if (added == Added::table_full) continue;
        made_entries_ |= added == Added::as_new_entry;
        if (table_->place == Table::Place::memory && (measure < Measure::overflow || measure >= Measure::amount)) {
            table_->place = Table::Place::wants_live_file;
            want_writer(now_);
        }
        return;
    }
    if (format::is_cpu_sample(measure)) count_dropped_sample(cost.value);
}

void Recorder::add(format::Stack stack, Measure measure, format::OpenMpState state, const format::Cost& cost) noexcept {
    if (measure != Measure::paused && sampling_is_paused.load(std::memory_order_relaxed)) return;
    add_at(now_, stack, measure, state, cost);
}

void Recorder::add_amount(format::Stack stack, format::Amount amount, format::Label label, uint16_t region,
                          const format::Cost& cost) noexcept {
    const format::EntryKey key{.slice = static_cast<uint16_t>(format::Slices::at(now_)),
                               .region = region,
                               .measure = format::measure_of(amount)};
    label ? add_labelled(stack, label, key, cost) : add_entry(stack, key, cost);
}

void Recorder::add_off_cpu(format::Stack stack, Measure measure, format::OpenMpState state, Nanoseconds from,
                           Nanoseconds to) noexcept {
    if (sampling_is_paused.load(std::memory_order_relaxed)) return;
    uint64_t waits = 1;
    for (from = std::max<Nanoseconds>(from, 0); from < to; waits = 0) {
        const Nanoseconds until =
            std::min(to, static_cast<Nanoseconds>(format::Slices::start_of(format::Slices::at(from) + 1)));
        add_at(from, stack, measure, state, {waits, until - from});
        from = until;
    }
}

}  // namespace strobo::collector

#include "collector/sources/amounts.h"

#include <cerrno>

#include "collector/files/io_totals.h"
#include "collector/python/code_names.h"
#include "collector/python/mixed_stack.h"
#include "collector/sampling/recorder.h"
#include "collector/store/module_records.h"
#include "collector/store/program_records.h"
#include "collector/store/writer.h"
#include "collector/system/calibration.h"
#include "collector/system/this_process.h"
#include "collector/unwind/loader.h"
#include "collector/unwind/rule_cache.h"

namespace strobo::collector {
namespace {

using format::Amount;
using format::Frame;
using CallValues = std::array<int64_t, CallCounts::kAmountsOfCall>;
using Update = void (*)(AmountSink&, Occasion) noexcept;

constexpr format::Stack kNoStack{{&format::kNoFrame, 1}, false};

std::atomic<Update> updates[4];

/// Borrows a table only once it has something to add.
class ThreadSink final : public AmountSink {
public:
    ThreadSink(const OwnStack& context, SampledThread& thread, const Registers& caller, Occasion occasion) noexcept
        : context_(context), thread_(thread), caller_(caller), occasion_(occasion), now_(this_process.age()) {}

    format::Stack walk(uintptr_t function, std::span<Frame> room) noexcept override {
        return with_opener(thread_.team, recorder().walk_call(function, caller_, room), room);
    }
    void add(format::Stack stack, Amount amount, format::Label label, uint64_t samples,
             int64_t value) noexcept override {
        if (amount == Amount::allocated_bytes && sampling_is_paused) return;
        if (amount == Amount::held_bytes) {
            record_modules_of(stack.frames);
            python::record_names_of(stack.frames);
        }
        recorder().add_amount(stack, amount, label, region_of(thread_), {samples, value});
    }
    [[nodiscard]] uint32_t slice() const noexcept override { return format::Slices::at(now_); }

    void add_counted(format::Stack stack, CountedCall call, uint16_t region, const CallValues& values) noexcept {
        for (size_t i = 0; i < values.size(); ++i) {
            const auto amount = static_cast<Amount>(static_cast<size_t>(call.first) + i);
            if (values[i] != 0) recorder().add_amount(stack, amount, call.label, region, {0, values[i]});
        }
    }

    void add_thread_counts() noexcept {
        if (!std::exchange(thread_.counting.has_news, false)) return;
        thread_.counting.recorded_at = now_;
        record_channel_counts(*this, thread_.files);
        thread_.call_counts.for_each_row([&](CallCounts::Row& row) {
            CallValues news{};
            for (size_t i = 0; i < news.size(); ++i) {
                const int64_t total = std::atomic_ref(row.totals[i]).load(std::memory_order_relaxed);
                news[i] = total - std::exchange(row.recorded[i], total);
            }
            add_counted(row.stack(), row.key.call, row.key.region, news);
        });
    }

private:
    Recorder& recorder() noexcept {
        if (recorder_) return *recorder_;
        // Reading the exact CPU clock can end the thread's turn on a shared CPU.
        const Nanoseconds cpu =
            occasion_ == Occasion::process_end ? Recorder::kNotRead : cpu_time_in(own_usage()) - thread_.cpu_at_start;
        const Patience patience = occasion_ == Occasion::thread_end ? Patience::for_writer
                                  : occasion_ == Occasion::wait     ? Patience::for_memory
                                                                    : Patience::none;
        return recorder_.emplace(context_, thread_, now_, cpu, occasion_ == Occasion::sample, patience);
    }

    const OwnStack& context_;
    SampledThread& thread_;
    Registers caller_;
    Occasion occasion_;
    Nanoseconds now_;
    std::optional<Recorder> recorder_;
};

/// Runs `job(sink, thread)`, and counts the time as the collector's.
template <typename Job>
bool with_sink_at(const Registers& caller, Job job) noexcept {
    const int saved_errno = errno;
    bool has_run = false;
    with_this_thread([&](const OwnStack& context, SampledThread& thread) {
        const Nanoseconds began = this_process.age();
        {
            ThreadSink sink(context, thread, caller, Occasion::wait);
            job(sink, thread);
        }
        if (began > kLastingProcess) wake_writer_if_due(context, began);
        thread.cost.measured += time_spent_since(began);
        thread.cost.calibrated += 3 * calibration::kSystemCall;
        has_run = true;
    });
    errno = saved_errno;
    return has_run;
}

uint64_t opener_of(const Team& team) noexcept {
    if (!team.membership.is_valid()) return 0;
    const Opening& opening = *team.membership.opening;
    uint64_t hash = 1;
    for (const Frame frame : std::span(opening.frames, std::min(opening.frame_count, Opening::kMaxFrames)))
        hash = std::rotl(hash ^ frame.bits, 23) * 0x9e3779b97f4a7c15;
    return hash;
}

/// A walk gives up where a preempted thread is learning a rule, and a row would keep that cut for good.
Walk walk_patiently(Unwinder& unwinder, const Registers& caller, std::span<Frame> room) noexcept {
    constexpr int kMostTries = 2000;
    for (int tries = 1;; ++tries) {
        const uint32_t put_off = rules_put_off;
        const Walk walk = unwinder.walk(caller, room);
        if (put_off == rules_put_off || tries == kMostTries) return walk;
    }
}

/// A row has only the callers that it can vouch for later.
format::Stack walk_with_proof(SampledThread& thread, uintptr_t function, const Registers& caller,
                              std::span<Frame> frames, std::span<const uintptr_t*> places,
                              CallCounts::Proof& proof) noexcept {
    constexpr size_t kMostReturns = 512;
    Unwinder& unwinder = thread.own_unwinder;
    unwinder.set_stack(thread.stack());
    frames[0] = unwinder.frame_at(function);
    const std::span callers = frames.subspan(1, Recorder::kOwnFrames);
    Walk walk = walk_patiently(unwinder, caller, callers);
    const ReturnPlaces returns = unwinder.find_return_places(caller, places.first(kMostReturns));
    proof = {places.first(returns.count), returns.count};
    if (!returns.are_all) {
        walk = {std::min({walk.count, returns.count + 1, callers.size() / 2}), walk.depth, false};
    } else if (python::is_present()) {
        python::Evidence evidence{.witnesses = {places.subspan(returns.count)}};
        walk = python::walk_mixed_stack(unwinder, caller, callers, &evidence);
        if (evidence.witnesses.count <= evidence.witnesses.room.size()) {
            proof = {places.first(returns.count + evidence.witnesses.count), returns.count, evidence.thread_state};
        } else {
            walk = {std::min<size_t>(unwinder.walk(caller, callers).count, 1), walk.depth, false};
        }
    }
    ++walk.count;
    return with_opener(thread.team, walk, frames);
}

CallCounts::Row* make_row(ThreadSink& sink, SampledThread& thread, const CallCounts::Key& key,
                          const Registers& caller) noexcept {
    Frame frames[format::Stack::kMaxFrames];
    const uintptr_t* places[1536];
    CallCounts::Proof proof{};
    const format::Stack stack =
        key.call.function != 0 ? walk_with_proof(thread, key.call.function, caller, frames, places, proof) : kNoStack;
    thread.counting.has_rows = true;
    if (CallCounts::Row* row = thread.call_counts.insert(key, proof, stack)) return row;
    sink.add_thread_counts();
    thread.call_counts.clear();
    return thread.call_counts.insert(key, proof, stack);
}

void add_to_row(SampledThread& thread, CallCounts::Row& row, const CallValues& values) noexcept {
    for (size_t i = 0; i < values.size(); ++i)
        std::atomic_ref(row.totals[i]).store(row.totals[i] + values[i], std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread.counting.has_news = true;
    thread.counting.last_row = &row;
}

[[gnu::noinline]] void count_on_new_stack(const CallCounts::Key& key, const Registers& caller,
                                          const CallValues& values) noexcept {
    with_sink_at(caller, [&](ThreadSink& sink, SampledThread& thread) {
        add_to_row(thread, *make_row(sink, thread, key, caller), values);
    });
}

[[gnu::noinline]] void count_without_row(CountedCall call, const Registers& caller, const CallValues& values) noexcept {
    with_sink_at(caller, [&](ThreadSink& sink, SampledThread& thread) {
        Frame frames[format::Stack::kMaxFrames];
        sink.add_counted(call.function != 0 ? sink.walk(call.function, frames) : kNoStack, call, region_of(thread),
                         values);
    });
}

/// Whether the caller is a handler of the program's, which has interrupted a use of the thread's rows or unwinder.
/// A handler that jumped out has left its mark behind, and a call from no deeper on the same stack shows that.
bool has_interrupted_counting(const SampledThread& thread, uintptr_t sp) noexcept {
    const uintptr_t marked = thread.counting.under_way_at;
    return thread.posting.is_under_way || (marked != 0 && (sp < marked || !thread.stack().holds(sp)));
}

}  // namespace

void declare_amounts(uint64_t amount_bits) noexcept {
    if ((amount_bits & format::bit_of(Amount::held_bytes)) != 0) python::keep_code_names();
    if (this_process.is_recording()) run_aside([&] { record_measured_amounts(amount_bits); });
}

[[gnu::noinline]] void count_call(CountedCall call, int64_t first, int64_t second, int64_t third) noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr) return;
    thread->counting.last_row = nullptr;
    if (sampling_is_paused.load(std::memory_order_relaxed)) return;
    const Registers caller = current_registers();
    const CallValues values{first, second, third};
    Counting& counting = thread->counting;
    if (has_interrupted_counting(*thread, caller.sp)) [[unlikely]] {
        count_without_row(call, caller, values);
        // The walk needs this frame, so that must be no tail call.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return;
    }
    counting.under_way_at = caller.sp;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const bool has_stack = call.function != 0;
    // Another module can come to lie at the addresses of one that was unloaded.
    const CallCounts::Key key{call, has_stack ? caller.sp : 0, region_of(*thread),
                              has_stack ? opener_of(thread->team) + unload_count.load(std::memory_order_relaxed) : 0};
    if (CallCounts::Row* row = thread->call_counts.find(key)) [[likely]] {
        add_to_row(*thread, *row, values);
        thread->cost.calibrated += calibration::kCountedCall;
    } else {
        count_on_new_stack(key, caller, values);
    }
    std::atomic_signal_fence(std::memory_order_seq_cst);
    counting.under_way_at = 0;
}

bool count_call_again(CountedCall call, int64_t first, int64_t second, int64_t third) noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr || thread->counting.under_way_at != 0) return false;
    thread->counting.under_way_at = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    std::atomic_signal_fence(std::memory_order_seq_cst);
    CallCounts::Row* row = thread->counting.last_row;
    const bool is_same = row != nullptr && row->key.call.function == call.function &&
                         row->key.call.label == call.label && row->key.call.first == call.first;
    if (is_same) add_to_row(*thread, *row, {first, second, third});
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread->counting.under_way_at = 0;
    return is_same;
}

[[gnu::noinline]] bool with_amount_sink(void (*job)(AmountSink&, void*) noexcept, void* argument) noexcept {
    const Registers caller = current_registers();
    const bool has_run = with_sink_at(caller, [&](ThreadSink& sink, SampledThread&) { job(sink, argument); });
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return has_run;
}

void keep_amounts_up_to_date(Update update) noexcept {
    for (std::atomic<Update>& place : updates) {
        if (Update none = nullptr; place.compare_exchange_strong(none, update)) return;
    }
}

void add_own_cost(Nanoseconds cost) noexcept {
    if (this_thread != nullptr) this_thread->cost.calibrated += cost;
}

void update_amounts(const OwnStack& context, SampledThread& thread, Occasion occasion) noexcept {
    // A kill can lose the counts of this long. Recording them at each sample would cost as much as the sample.
    constexpr Nanoseconds kLongestUnrecorded = 20 * kMillisecond;
    if (thread.counting.has_news || updates[0] != nullptr) {
        ThreadSink sink(context, thread, {}, occasion);
        if (occasion != Occasion::sample || this_process.age() - thread.counting.recorded_at >= kLongestUnrecorded)
            sink.add_thread_counts();
        for (const Update update : updates) {
            if (update != nullptr) update(sink, occasion);
        }
    }
    if (occasion == Occasion::thread_end && std::exchange(thread.counting, {}).has_rows) thread.call_counts.clear();
}

void update_amounts_before_wait(SampledThread& thread, Nanoseconds now) noexcept {
    if ((!thread.counting.has_news && updates[0] == nullptr) || !thread.counting.before_waits.affords(now)) return;
    with_sink_at({}, [](ThreadSink& sink, SampledThread&) {
        sink.add_thread_counts();
        for (const Update update : updates) {
            if (update != nullptr) update(sink, Occasion::wait);
        }
    });
}

}  // namespace strobo::collector

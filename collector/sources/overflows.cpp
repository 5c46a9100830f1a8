#include "collector/sources/overflows.h"

#include "collector/store/writer.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

/// An overflow is looked up late. Its address may then be in no module because the loader has not listed that yet, or
/// has dropped it without a call of dlclose. So it is taken for generated code only in a process known to run some.
format::Frame frame_of_overflow(Recorder& recorder, uintptr_t address, bool maybe_unloaded) noexcept {
    const format::Frame frame = recorder.frame_at(address, maybe_unloaded);
    if (frame.module() != 0 || frame == format::kNoFrame) return frame;
    return met_generated_code.load(std::memory_order_relaxed) && is_readable(address) ? frame : format::kNoFrame;
}

bool follows_system_call(uintptr_t pc) noexcept {
    auto instruction = kSystemCallInstruction;
    return pc != 0 && copy_if_readable(&instruction, pc - sizeof instruction, sizeof instruction) &&
           instruction == kSystemCallInstruction;
}

format::Measure overflows_of(size_t event) noexcept {
    return static_cast<format::Measure>(static_cast<size_t>(format::Measure::overflow) + event);
}

}  // namespace

void record_overflows(Recorder& recorder, uintptr_t pc) noexcept {
    SampledThread& thread = recorder.thread();
    const uint32_t unloads = unload_count.load(std::memory_order_relaxed);
    const bool maybe_unloaded = std::exchange(thread.unloads_seen, unloads) != unloads;
    for (Overflow overflow{}; thread.counters.next_overflow(overflow);) {
        const bool is_here = overflow.address == Overflow::kHere && follows_system_call(pc);
        format::Frame frames[] = {format::kByNextSample.as_frame(), is_here ? recorder.frame_at(pc) : format::kNoFrame};
        if (overflow.address > Overflow::kHere)
            frames[1] = frame_of_overflow(recorder, overflow.address, maybe_unloaded);
        recorder.add({std::span(frames).last(is_here ? 2 : 1), false}, overflows_of(overflow.event),
                     format::OpenMpState::none, {overflow.samples, overflow.count});
    }
}

void record_counts_at_end(Recorder& recorder, const rusage& usage) noexcept {
    const KernelCounts now = KernelCounts::of(usage);
    // An exec that failed has recorded a part already.
    const KernelCounts recorded = std::exchange(recorder.thread().counters.recorded_at_end, now);
    for (size_t event = 0; event < event_names().size(); ++event) {
        const std::optional<int64_t> count = now.of_event(event);
        if (!count) continue;
        recorder.add({{&format::kCountAtEnd, 1}, false}, overflows_of(event), format::OpenMpState::none,
                     {1, *count - recorded.of_event(event).value_or(0)});
    }
}

void record_overflows(const OwnStack& context, SampledThread& thread, Nanoseconds cpu, Nanoseconds now) noexcept {
    // A thread that only goes to sleep is not worth a table of its own.
    Recorder recorder(context, thread, now, cpu, cpu >= kMillisecond);
    record_overflows(recorder);
}

void take_counts(const OwnStack& context, SampledThread& thread, const rusage& usage, Nanoseconds cpu,
                 Nanoseconds now) noexcept {
    thread.counters.update(usage, cpu);
    record_overflows(context, thread, cpu, now);
}

bool must_skip_own_counts(const SampledThread& thread) noexcept {
    return process_plan.has_hardware_events && thread.counters.is_open() && !sampling_is_paused &&
           !thread.counters.take_turns();
}

void collect_overflows_around_unloading() noexcept {
    with_this_thread([](const OwnStack& context, SampledThread& thread) {
        if (!thread.counters.is_open() || sampling_is_paused) return;
        const Nanoseconds now = this_process.age();
        take_counts(context, thread, own_usage(), thread.cpu_now(), now);
        wake_writer_if_due(context, now);
        thread.cost.measured += time_spent_since(now);
    });
}

Uncounted::Uncounted(const OwnStack& context, SampledThread& thread, Nanoseconds now) noexcept {
    if (!must_skip_own_counts(thread)) return;
    thread_ = &thread;
    take_counts(context, thread, own_usage(), thread.cpu_now(), now);
}

Uncounted::~Uncounted() {
    if (thread_ != nullptr) thread_->counters.skip_all(own_usage(), thread_->cpu_now());
}

}  // namespace strobo::collector

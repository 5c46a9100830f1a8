#include "collector/sources/overflows.h"

#include "collector/store/writer.h"
#include "collector/system/this_process.h"

namespace strobo::collector {

void record_overflows(Recorder& recorder, format::Frame here) noexcept {
    SampledThread& thread = recorder.thread();
    const uint32_t unloads = unload_count.load(std::memory_order_relaxed);
    const bool maybe_unloaded = std::exchange(thread.unloads_seen, unloads) != unloads;
    for (Overflow overflow{}; thread.counters.next_overflow(overflow);) {
        format::Frame frame = overflow.address == Overflow::kHere ? here : format::kNoFrame;
        if (overflow.address > Overflow::kHere) frame = recorder.frame_at(overflow.address, maybe_unloaded);
        const auto measure =
            static_cast<format::Measure>(static_cast<uint32_t>(format::Measure::overflow) + overflow.event);
        recorder.add({{&frame, 1}, false}, measure, format::OpenMpState::none, {overflow.samples, overflow.count});
    }
}

void collect_overflows_before_unloading() noexcept {
    with_this_thread([](const OwnStack& context, SampledThread& thread) {
        if (!thread.counters.is_open() || sampling_is_paused) return;
        const Nanoseconds now = this_process.age();
        const Nanoseconds cpu = thread.cpu_now();
        thread.counters.update(own_usage(), cpu);
        {
            Recorder recorder(context, thread, now, cpu, true);
            record_overflows(recorder, format::kNoFrame);
        }
        ++thread.unloads_seen;  // The unload that follows can't mislead what is collected from here on.
        wake_writer_if_due(context, now);
        thread.cost.measured += time_spent_since(now);
    });
}

}  // namespace strobo::collector

#include "collector/sampling/perf_warmth.h"

#include "collector/sampled_counts/process_plan.h"
#include "collector/store/writer.h"
#include "collector/system/memory.h"
#include "runtime/safe/perf/encoding.h"

namespace strobo::collector {
namespace {

enum class Warmth : uint8_t { cold, asked_for, warm };
std::atomic<Warmth> warmth;

}  // namespace

bool perf_is_warm() noexcept {
    if (warmth.load(std::memory_order_relaxed) == Warmth::warm || !process_plan.perf_event_allowed) return true;
    if (Warmth cold = Warmth::cold; warmth.compare_exchange_strong(cold, Warmth::asked_for)) want_writer(0);
    return false;
}

void warm_up_perf() noexcept {
    if (!process_plan.perf_event_allowed) return;
    // It is the event of a thread that is about to end, so it costs no context switch anything. Its mapping keeps it.
    const int event = perf::open_event(perf::thread_attributes_for(perf::software_event(PERF_COUNT_SW_DUMMY)));
    if (event >= 0) {
        map_read_only(event, page_bytes);
        raw_call(SYS_close, event);
    }
    warmth = Warmth::warm;
}

void warm_up_perf_if_asked() noexcept {
    if (warmth == Warmth::asked_for) warm_up_perf();
}

void forget_perf_warmth_after_fork() noexcept { warmth = Warmth::cold; }

}  // namespace strobo::collector

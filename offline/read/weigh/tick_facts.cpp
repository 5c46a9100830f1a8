#include "offline/read/weigh/tick_facts.h"

#include "offline/read/slices.h"

namespace strobo::read {

profile::TickFacts tick_facts_of(const records::RecordedThread& thread, const std::optional<records::Header>& header) {
    const uint32_t flags = thread.latest.flags;
    profile::TickFacts facts{.period = header ? header->tick * kNanosecond : 0,
                             .sleeps = thread.latest.sleeps,
                             .scatter = thread.latest.scatter * kNanosecond,
                             .started_on_tick = (flags & format::thread_started_on_tick) != 0,
                             .may_spin_unseen = (flags & format::thread_may_spin_unseen) != 0};
    for (const records::Entry& entry : thread.entries) {
        const auto measure = static_cast<format::Measure>(entry.measure);
        if (entry.value <= 0) continue;
        if (measure == format::Measure::paced) facts.paced_seconds += entry.value * kNanosecond;
        if (measure == format::Measure::in_kernel) facts.kernel_seconds += entry.value * kNanosecond;
    }
    return facts;
}

}  // namespace strobo::read

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/hosted/events/event.h"
#include "runtime/safe/perf/plan.h"

namespace strobo::events {

/// Opens the event for a moment, on this thread or, if it is node-wide, on a CPU. Missing if that works, or if
/// getrusage has the figure. Otherwise "can't count 'NAME': CAUSE; WAY OUT".
std::optional<EventError> refusal_of(const Event& event, perf::Modes usual = perf::Modes::user);

/// Resolves an event list for the collector, and checks that each event can be counted on a thread here.
/// Returns the value for `perf::kPlanVariable`, which spares each process the work. It holds for that exact `list`
/// in STROBO_EVENTS, on this host. Throws EventError.
std::string plan_for_collector(std::string_view list);

}  // namespace strobo::events

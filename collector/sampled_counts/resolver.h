#pragma once

#include <string_view>

#include "runtime/safe/perf/plan.h"
#include "runtime/safe/settings/settings.h"

namespace strobo::collector {

/// Has strobo-resolve, which lies beside the collector, work out the plan for an event list. The program gets no
/// SIGCHLD from it, can't wait for it, and lends it no descriptor. Not signal-safe.
settings::Problem run_resolver(char** environment, std::string_view list, perf::Plan& plan) noexcept;

}  // namespace strobo::collector

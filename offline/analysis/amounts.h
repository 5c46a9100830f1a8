#pragma once

#include "offline/profile/profile.h"
#include "runtime/safe/format/amounts.h"

namespace strobo::analysis {

using format::Amount;

/// Missing if no process of the run measured it.
inline std::optional<profile::MetricId> metric_of(const profile::Profile& profile, Amount amount) {
    for (const profile::MetricId id : profile.events()) {
        const profile::Metric& metric = profile.metrics[id];
        if (metric.on_request && metric.name == format::traits_of(amount).name) return id;
    }
    return std::nullopt;
}

}  // namespace strobo::analysis

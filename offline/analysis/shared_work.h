#pragma once
// The work that ranks or threads did side by side, and how far sampling can have moved each one's figure.

#include <map>
#include <vector>

#include "offline/analysis/extremes.h"
#include "offline/analysis/team_work.h"

namespace strobo::analysis {

/// Its arguments must outlive it.
class SharedWork {
public:
    SharedWork(const Selection& selection, const Peers& peers, profile::MetricId clock, const RegionNodes& regions);

    /// The thread's work, less its serial parts, which no other thread could have shared.
    [[nodiscard]] std::vector<Charge> charges(uint32_t thread) const;

    /// Of each owner, for all the work and then for the self time of each of `functions`.
    /// A rank's work is that of its busiest thread, or series of threads.
    [[nodiscard]] std::vector<Measurement> work() const;
    [[nodiscard]] std::vector<std::vector<Measurement>> work_in(
        const std::vector<profile::FunctionId>& functions) const;

private:
    [[nodiscard]] profile::MetricId clock_of(uint32_t thread) const;
    [[nodiscard]] double shared_part(uint32_t thread, const Charge& charge) const;
    /// Its threads may have taken turns, so a rank has less work than another only if it has so even then.
    [[nodiscard]] double most_work_of_rank(const Owner& rank, const std::vector<Measurement>& work) const;

    const Selection& selection_;
    const Peers& peers_;
    profile::MetricId clock_;
    const RegionNodes& regions_;
    std::map<uint32_t, SharesInRegions> openers_;  ///< By thread.
    Interval company_{};  ///< While the main thread was not alone: from the first start of another to the last end.
};

}  // namespace strobo::analysis

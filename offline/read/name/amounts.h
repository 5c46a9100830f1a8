#pragma once

#include "offline/profile/builder.h"
#include "offline/records/recording.h"

namespace strobo::read {

/// Gives one process's amounts and labels their ids in a profile.
class ProcessAmounts {
public:
    ProcessAmounts(const records::Recording& recording, profile::Builder& builder);

    /// Missing for an amount that the process does not claim to measure.
    [[nodiscard]] std::optional<profile::MetricId> metric_of(format::Amount amount) const {
        return metrics_.at(static_cast<size_t>(amount));
    }
    profile::LabelId id_of(format::Label label);

    /// Sets the totals of the process's threads from their costs. Levels are the process's, whichever thread recorded
    /// them, so they all go to the first.
    void add_up(std::span<profile::Thread> threads) const;

private:
    const records::Recording& recording_;
    profile::Builder& builder_;
    std::array<std::optional<profile::MetricId>, format::kAmounts.size()> metrics_;
    std::map<uint16_t, profile::LabelId> labels_;
};

}  // namespace strobo::read

#pragma once
// The metrics of exact counts: those of the report, and those that need a whole run, CPU or socket.

#include <optional>
#include <string>
#include <vector>

#include "runtime/hosted/exact_counts/wanted.h"
#include "runtime/hosted/metrics/metric.h"

namespace strobo::exact {

/// The sums that a row's metrics come from.
struct Sums {
    std::vector<std::optional<double>> events;
    double seconds = 0;  ///< By the wall clock.
    std::optional<double> cpu_seconds;
    /// The part of `cpu_seconds` in the modes that cycles were counted in.
    std::optional<double> counted_seconds;
    std::optional<double> cpus;
};

class DerivedMetric {
public:
    /// `ways` are tried in order.
    explicit DerivedMetric(std::vector<metrics::Metric> ways) : ways_(std::move(ways)) {}

    [[nodiscard]] const std::string& key() const { return ways_.front().key; }
    [[nodiscard]] const std::string& heading() const { return ways_.front().heading; }
    [[nodiscard]] bool share() const { return ways_.front().share; }
    [[nodiscard]] std::optional<double> of(const Sums& sums) const;

private:
    std::vector<metrics::Metric> ways_;
};

/// Every metric whose operands are among the events, and then the user's `name=expression`s.
/// Throws std::invalid_argument for a faulty one of those.
std::vector<DerivedMetric> derived_metrics(std::vector<std::string> event_names, Subject subject,
                                           const std::vector<std::string>& definitions = {});

}  // namespace strobo::exact

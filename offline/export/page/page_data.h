#pragma once
// The page's data, a function for each section. assets/types.js describes the JSON that they make.
// Every section has a budget, so that the page stays small however large the job.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <unordered_map>
#include <vector>

#include "offline/analysis/breakdown.h"
#include "offline/analysis/header.h"
#include "offline/analysis/spread.h"
#include "offline/export/stacks.h"

namespace strobo::exports::page {

using Json = nlohmann::ordered_json;

/// What the sections share.
class Context {
public:
    explicit Context(const analysis::Selection& selected);

    /// The function's index in the page's list, which this adds it to.
    size_t list(profile::FunctionId function);
    [[nodiscard]] Json listed_functions() const;
    /// Up to `count` functions with any of the metric themselves, the costliest first.
    [[nodiscard]] std::vector<profile::FunctionId> costliest(profile::MetricId metric, size_t count) const;

    /// A metric's value as the page holds it.
    [[nodiscard]] int64_t amount_of(double value, profile::MetricId metric) const;

    const analysis::Selection& selection;
    const profile::Profile& profile;
    const analysis::Summary summary;
    const std::vector<profile::MetricId> metrics;  ///< The order of every array that is by metric.
    const std::vector<analysis::Sums> function_sums;
    const Names names;

private:
    std::vector<profile::FunctionId> listed_;
    std::unordered_map<profile::FunctionId, size_t> indexes_;
};

/// Marks the `count` greatest weights. Of equal ones, the earlier go first.
std::vector<bool> greatest(const std::vector<double>& weights, size_t count);
/// The greatest share that a group has of any metric, with its callees.
double prominence(std::span<const analysis::Sums> all_sums, uint32_t group);

/// The ranks of a job, or else its working threads. A missing rank has no threads.
struct Lanes {
    bool ranks = false;
    std::vector<analysis::Owner> owners;
    size_t left_out = 0;
};

Lanes lanes_of(const analysis::Selection& selection);

Json summary_data(const Context& context);
Json table_data(Context& context);
Json tree_data(Context& context);
Json source_data(Context& context);
Json assembly_data(Context& context);
Json lanes_data(const Context& context, const Lanes& lanes);
Json heat_data(Context& context, const Lanes& lanes);
Json timeline_data(Context& context, const Lanes& lanes);
/// Null if no bytes are known to have gone between ranks.
Json matrix_data(const Context& context);

}  // namespace strobo::exports::page

#include "offline/read/reduce/sums.h"

#include <cmath>

#include "offline/read/slices.h"

namespace strobo::read {

using profile::Cost;

void StackTraits::update() {
    for (size_t id = own_code_.size(); id < profile_.nodes.size(); ++id) {
        const profile::Function& function = profile_.function_at(id);
        const profile::Module& module = profile_.modules[function.module];
        own_code_.push_back(id >= profile::Node::kFirst &&
                            (own_code_[profile_.nodes[id].parent] || (!module.system && !module.name.empty())));
        spawns_.push_back(function.marker == profile::Marker::mpi_call && function.name.starts_with("MPI_Comm_spawn"));
    }
}

ClockSum sum_on_clock(const std::vector<Cost>& costs, profile::MetricId clock) {
    double nanoseconds = 0;
    double samples = 0;
    for (const Cost& cost : costs) {
        if (cost.metric != clock) continue;
        nanoseconds += std::round(cost.value / kNanosecond);
        samples += cost.samples;
    }
    return {nanoseconds * kNanosecond, samples};
}

void keep_only_sums(std::vector<Cost>& costs, const StackTraits& traits) {
    const auto kind_of = [&](const Cost& cost) {
        return std::tuple(cost.metric, cost.activity, traits.has_own_code(cost.node), traits.spawns(cost.node));
    };
    std::vector<Cost> sums;
    for (const Cost& cost : costs) {
        const auto kind = kind_of(cost);
        auto sum = std::ranges::find_if(sums, [&](const Cost& other) {
            return kind_of(other) == kind && other.samples <= UINT32_MAX - cost.samples;
        });
        if (sum == sums.end())
            sum = sums.insert(sum, {.node = cost.node, .metric = cost.metric, .activity = cost.activity});
        sum->samples += cost.samples;
        sum->value += std::round(cost.value / kNanosecond);
    }
    for (Cost& sum : sums) sum.value *= kNanosecond;
    costs = {sums.begin(), sums.end()};
    costs.shrink_to_fit();
}

}  // namespace strobo::read

#include "offline/read/finish/uncovered_time.h"

#include <cmath>
#include <utility>

#include "offline/profile/builder.h"
#include "offline/read/parallel.h"
#include "offline/read/slices.h"

namespace strobo::read {
namespace {

using profile::Cost;
using profile::Thread;

/// Blobs store whole microseconds.
constexpr double kRoundingError = 1e-5;

double seconds_in(const Thread& thread, profile::MetricId metric) {
    double sum = 0;
    for (const Cost& cost : thread.costs) sum += cost.metric == metric ? cost.value : 0;
    return sum;
}

/// Adds `cost.value` seconds in the slices of the thread's life that its other costs leave empty.
void spread_over_gaps(Thread& thread, Cost cost) {
    if (cost.value < kRoundingError) return;
    const uint16_t first = slice_at(thread.start);
    const uint16_t last = std::max(first, slice_at(thread.end));
    std::vector<double> gaps;
    for (uint16_t slice = first; slice <= last; ++slice) {
        gaps.push_back(std::min(thread.end, slice_start(slice + 1)) - std::max(thread.start, slice_start(slice)));
    }
    for (const Cost& other : thread.costs) {
        if ((other.metric == profile::kCpuTime || other.metric == profile::kOffCpuTime) && other.slice >= first &&
            other.slice <= last) {
            gaps[other.slice - first] -= other.value;
        }
    }
    double all_gaps = 0;
    for (double& gap : gaps) all_gaps += gap = std::max(gap, 0.0);

    const double seconds = std::exchange(cost.value, 0);
    double left = seconds;
    for (cost.slice = first; cost.slice < last && all_gaps > 0; ++cost.slice) {
        cost.value += seconds * gaps[cost.slice - first] / all_gaps;
        // Crumbs are gathered up, or ten thousand ranks would have some in every slice.
        const double width = slice_start(cost.slice + 1) - slice_start(cost.slice);
        if (cost.value < width / 4) continue;
        thread.costs.push_back(cost);
        left -= std::exchange(cost.value, 0);
    }
    cost.value = left;
    cost.slice = last;
    if (left > kRoundingError / 100) thread.costs.push_back(cost);
}

/// For each node, whether its stack has a frame in one of the user's own modules.
std::vector<bool> stacks_in_own_code(const profile::Profile& profile) {
    std::vector<bool> own(profile.nodes.size());
    for (size_t id = profile::Node::kFirst; id < own.size(); ++id) {
        const profile::Node& node = profile.nodes[id];
        const profile::Module& module = profile.modules[profile.function_at(id).module];
        own[id] = own[node.parent] || (!module.system && !module.name.empty());
    }
    return own;
}

/// Someone who asks for the wall clock wants to see where their own threads sleep.
bool is_helper(const Thread& thread, bool wall_clock, const std::vector<bool>& in_own_code) {
    constexpr double kBusyShare = 0.02;
    if (thread.main || thread.openmp_number || thread.cpu_seconds >= kBusyShare * (thread.end - thread.start))
        return false;
    // MPI's own threads were started by the library, so a call from the user's code tells a rank's worker from them.
    const auto waits_for_mpi = [&](const Cost& cost) {
        return cost.activity == profile::kMpi && in_own_code[cost.node];
    };
    if (std::ranges::any_of(thread.costs, waits_for_mpi)) return false;
    return !wall_clock || std::ranges::none_of(thread.costs, [&](const Cost& cost) { return in_own_code[cost.node]; });
}

}  // namespace

void add_uncovered_time(profile::Profile& profile) {
    profile::Builder builder(profile);
    const profile::NodeId unattributed =
        builder.marker_node(profile::Node::kStacklessRoot, profile::Marker::unattributed);
    const profile::NodeId start_up = builder.marker_node(profile::Node::kStacklessRoot, profile::Marker::start_up);
    const profile::NodeId collector = builder.marker_node(profile::Node::kStacklessRoot, profile::Marker::collector);

    // A short thread's only sample stands for a whole period, and so also for other short threads that got none. Only
    // what is still uncovered when such excesses are set against the shortfalls is added.
    std::vector<double> unsampled;
    double shortfall = 0;
    double excess = 0;
    for (const Thread& thread : profile.threads) {
        unsampled.push_back(thread.cpu_seconds - thread.paused_seconds - seconds_in(thread, profile::kCpuTime));
        (unsampled.back() > 0 ? shortfall : excess) += std::abs(unsampled.back());
    }
    const double share = shortfall > excess ? 1 - excess / shortfall : 0;

    const std::vector<bool> in_own_code = stacks_in_own_code(profile);
    parallel_for(profile.threads.size(), [&](size_t i) {
        Thread& thread = profile.threads[i];
        thread.helper = is_helper(thread, profile.run.wall_clock, in_own_code);
        const double asleep = thread.end - thread.start - thread.cpu_seconds - seconds_in(thread, profile::kOffCpuTime);
        spread_over_gaps(thread, {.node = unattributed, .value = unsampled[i] * share});
        const Cost sleep{
            .node = unattributed, .value = asleep, .slice = slice_at(thread.start), .metric = profile::kOffCpuTime};
        // A helper's sleep is only ever shown as a sum.
        if (!thread.helper) {
            spread_over_gaps(thread, sleep);
        } else if (asleep > 0) {
            thread.costs.push_back(sleep);
        }
        for (const auto& [node, seconds] :
             {std::pair{start_up, thread.startup_seconds}, {collector, thread.collector_seconds}}) {
            if (seconds > 0) thread.costs.push_back({.node = node, .value = seconds, .slice = slice_at(thread.start)});
        }
        profile::compact(thread.costs);
    });
}

}  // namespace strobo::read

#include "offline/analysis/team_work.h"

#include <algorithm>

namespace strobo::analysis {
namespace {

bool is_worker(const profile::Thread& thread) { return thread.openmp_number.value_or(0) != 0; }

bool is_sampled_work(const profile::Profile& profile, const profile::Cost& cost) {
    return cost.metric == profile::kCpuTime && is_work(profile, cost.activity) && cost.samples > 0;
}

/// On and off the CPU, and with the queuing for one, which the other threads also wait for.
struct Computing {
    double all = 0, inside = 0, without_stack = 0;
    double sampled = 0, named = 0;
};

Computing computing_of(const Selection& selection, const Owner& place, const RegionNodes& regions) {
    Computing seconds;
    for (const uint32_t id : place.threads) {
        for (const Charge& charge : selection.charges(id, profile::kWallTime)) {
            if (!is_queuing(selection.profile(), charge.activity) && !is_work(selection.profile(), charge.activity))
                continue;
            seconds.all += charge.tally.value;
            seconds.sampled += charge.tally.sampled();
            seconds.named += regions.named[charge.node] ? charge.tally.sampled() : 0;
            if (regions.inside[charge.node]) {
                seconds.inside += charge.tally.value;
            } else if (selection.root_of(charge.node) == profile::Node::kStacklessRoot) {
                seconds.without_stack += charge.tally.value;
            }
        }
    }
    return seconds;
}

}  // namespace

RegionNodes::RegionNodes(const profile::Profile& profile) : named(profile.nodes.size()), inside(profile.nodes.size()) {
    for (const profile::Thread& thread : profile.threads) {
        if (!is_worker(thread)) continue;
        for (const profile::Cost& cost : thread.costs) {
            if (is_sampled_work(profile, cost)) inside[cost.node] = true;
        }
    }

    for (size_t id = profile::Node::kFirst; id < inside.size(); ++id) {
        const profile::Node& node = profile.nodes[id];
        named[id] = named[node.parent] || profile.function_at(id).parallel_region;
        inside[id] = inside[id] || inside[node.parent] || named[id];
    }
}

double seconds_held_up(const Selection& selection, const Owner& place) {
    const profile::Profile& profile = selection.profile();
    double seconds = 0;
    const auto add = [&](profile::NodeId node, profile::ActivityId activity, double value) {
        if (activity != profile::kOpenMpWait) return;
        if (profile.function_at(node).marker != profile::Marker::openmp_idle) seconds += value;
    };
    // These filters would leave out the very waits that the selected code causes.
    const bool picks_code = !selection.filters().function.empty() || !selection.filters().module.empty();
    for (const uint32_t id : place.threads) {
        if (picks_code) {
            for (const profile::Cost& cost : profile.threads[id].costs) {
                if (!selection.is_event(cost.metric)) add(cost.node, cost.activity, cost.value);
            }
        } else {
            for (const Charge& charge : selection.charges(id, profile::kWallTime))
                add(charge.node, charge.activity, charge.tally.value);
        }
    }
    return seconds;
}

SharesInRegions shares_in_regions(const Selection& selection, const Peers& team, const Owner& opener,
                                  const RegionNodes& regions) {
    const Owner* busiest = nullptr;
    Computing workers;
    for (const Owner& place : team.owners) {
        if (!is_worker(selection.profile().threads[place.id])) continue;
        const Computing seconds = computing_of(selection, place, regions);
        if (busiest == nullptr || seconds.all > workers.all) busiest = &place, workers = seconds;
    }
    if (busiest == nullptr) return {};
    // The opener was in regions for as long as a worker was. Time without a stack, such as the queue for a CPU, is the
    // first to explain that, and its other samples only for the rest.
    const Computing own = computing_of(selection, opener, regions);
    const double unexplained =
        workers.all + seconds_held_up(selection, *busiest) - seconds_held_up(selection, opener) - own.inside;
    const auto share = [](double part, double whole) { return whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 0; };
    // Where the bodies have names, a stack that holds none is serial.
    constexpr double kNearlyAll = 0.9;
    const bool has_names = workers.named > kNearlyAll * workers.sampled;
    const double with_stack = own.all - own.inside - own.without_stack;
    return {has_names ? 0 : share(unexplained - own.without_stack, with_stack), share(unexplained, own.without_stack)};
}

}  // namespace strobo::analysis

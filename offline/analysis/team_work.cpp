#include "offline/analysis/team_work.h"

#include <algorithm>

namespace strobo::analysis {
namespace {

bool is_worker(const profile::Thread& thread) { return thread.openmp_number.value_or(0) != 0; }

bool is_sampled_work(const profile::Cost& cost) {
    return cost.metric == profile::kCpuTime && cost.activity == profile::Activity::compute && cost.samples > 0;
}

struct Computing {
    double all = 0, sampled = 0, named = 0, inside = 0;
};

Computing computing_of(const Selection& selection, const Owner& place, profile::Metric clock,
                       const RegionNodes& regions) {
    Computing seconds;
    for (const uint32_t id : place.threads) {
        for (const Charge& charge : selection.charges(id, clock)) {
            if (charge.activity != profile::Activity::compute) continue;
            seconds.all += charge.tally.value;
            seconds.sampled += charge.tally.sampled();
            seconds.named += regions.named[charge.node] ? charge.tally.sampled() : 0;
            seconds.inside += regions.inside[charge.node] ? charge.tally.value : 0;
        }
    }
    return seconds;
}

}  // namespace

RegionNodes::RegionNodes(const profile::Profile& profile) : named(profile.nodes.size()), inside(profile.nodes.size()) {
    for (const profile::Thread& thread : profile.threads) {
        if (!is_worker(thread)) continue;
        for (const profile::Cost& cost : thread.costs) {
            if (is_sampled_work(cost)) inside[cost.node] = true;
        }
    }
    std::vector<bool> is_body;
    for (const profile::Function& function : profile.functions) {
        is_body.push_back(function.name.find("[OpenMP region ") != std::string::npos);
    }
    for (size_t id = profile::Node::kFirst; id < inside.size(); ++id) {
        const profile::Node& node = profile.nodes[id];
        named[id] = named[node.parent] || is_body[profile.locations[node.location].function];
        inside[id] = inside[id] || inside[node.parent] || named[id];
    }
}

double seconds_held_up(const Selection& selection, const Owner& place) {
    const profile::Profile& profile = selection.profile();
    double seconds = 0;
    const auto add = [&](profile::NodeId node, profile::Activity activity, double value) {
        if (activity != profile::Activity::openmp_wait) return;
        if (profile.functions[selection.function_of(node)].name != profile::kOpenMpIdle) seconds += value;
    };
    // These filters would leave out the very waits that the selected code causes.
    const bool picks_code = !selection.filters().function.empty() || !selection.filters().module.empty();
    for (const uint32_t id : place.threads) {
        if (picks_code) {
            for (const profile::Cost& cost : profile.threads[id].costs) {
                if (!is_event(cost.metric)) add(cost.node, cost.activity, cost.value);
            }
        } else {
            for (const Charge& charge : selection.charges(id, kWallTime))
                add(charge.node, charge.activity, charge.tally.value);
        }
    }
    return seconds;
}

double share_in_unknown_regions(const Selection& selection, const Peers& team, const Owner& opener,
                                profile::Metric clock, const RegionNodes& regions) {
    const Owner* busiest = nullptr;
    Computing workers;
    for (const Owner& place : team.owners) {
        if (!is_worker(selection.profile().threads[place.id])) continue;
        const Computing seconds = computing_of(selection, place, clock, regions);
        if (busiest == nullptr || seconds.all > workers.all) busiest = &place, workers = seconds;
    }
    const Computing own = computing_of(selection, opener, clock, regions);
    if (busiest == nullptr || own.all <= own.inside) return 1;
    // Where the bodies have names, samples that are under none are serial. Time off the CPU may have no stack at all.
    constexpr double kNearlyAll = 0.9;
    const bool has_names = workers.named > kNearlyAll * workers.sampled;
    if (has_names && clock == profile::kCpuTime) return 0;
    // The opener was in regions for as long as a worker was.
    const double in_regions = workers.all + seconds_held_up(selection, *busiest) - seconds_held_up(selection, opener);
    return std::clamp((in_regions - own.inside) / (own.all - own.inside), 0.0, 1.0);
}

}  // namespace strobo::analysis

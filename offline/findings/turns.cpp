// Imbalance that moves: in each slice of time some lanes work while others wait, but not always the same ones.

#include <algorithm>
#include <cmath>
#include <map>

#include "offline/findings/comparison.h"
#include "offline/profile/small_run.h"

namespace strobo::findings {
namespace {

struct LaneInSlice {
    double work = 0, wait = 0;

    [[nodiscard]] double seconds() const { return work + wait; }
    [[nodiscard]] double share() const { return work / seconds(); }
};

struct SliceOfGroup {
    std::vector<LaneInSlice> lanes;
    size_t slowest = 0;
    double excess = 0;  ///< The seconds by which the slowest worked longer than the mean.
};

std::map<uint16_t, SliceOfGroup> slices_of(const Job& job, const Group& group) {
    std::map<uint16_t, SliceOfGroup> slices;
    for (size_t index = 0; index < group.lanes.size(); ++index) {
        const auto at = [&](const analysis::Charge& charge) -> LaneInSlice& {
            std::vector<LaneInSlice>& lanes = slices[charge.slice].lanes;
            lanes.resize(group.lanes.size());
            return lanes[index];
        };
        visit_compared(job, group, *group.lanes[index],
                       [&](const auto& charge, PathId, const analysis::Tally& part) { at(charge).work += part.value; });
        visit_waits(job, group, *group.lanes[index],
                    [&](const auto& charge) { at(charge).wait += charge.tally.value; });
    }
    std::erase_if(slices, [](const auto& slice) {
        return std::ranges::any_of(slice.second.lanes, [](const LaneInSlice& lane) { return lane.seconds() <= 0; });
    });
    return slices;
}

}  // namespace

Excess excess_by_turns(const Job& job, const Group& group) {
    constexpr size_t kFewestSlices = 10;
    constexpr double kBeyondChance = 2;
    const auto is_kept_apart = [](const Lane* lane) { return profile::is_early_in_team(lane->openmp_number); };
    if (!job.knows_times() || !std::ranges::all_of(group.lanes, is_kept_apart)) return {};
    std::map<uint16_t, SliceOfGroup> slices = slices_of(job, group);

    // A slice has only a few samples, so the lanes' shares of work differ by chance. Over all slices, the variance
    // beyond what chance explains is real.
    const auto size = static_cast<double>(group.lanes.size());
    double variance = 0;
    double by_chance = 0;
    Excess excess;
    for (auto& [number, slice] : slices) {
        double mean = 0;
        for (const LaneInSlice& lane : slice.lanes) mean += lane.share() / size;
        for (size_t index = 0; index < slice.lanes.size(); ++index) {
            const LaneInSlice& lane = slice.lanes[index];
            variance += (lane.share() - mean) * (lane.share() - mean) / (size - 1);
            by_chance += mean * (1 - mean) * std::min(group.lanes[index]->period / lane.seconds(), 1.0) / size;
        }
        const auto slowest = std::ranges::max_element(slice.lanes, {}, &LaneInSlice::share);
        slice.slowest = slowest - slice.lanes.begin();
        excess.seconds += slice.excess = (slowest->share() - mean) * slowest->seconds();
    }
    if (slices.size() < kFewestSlices || variance <= 0 || variance < kBeyondChance * by_chance) return {};
    excess.seconds *= std::sqrt(1 - by_chance / variance);

    for (size_t index = 0; index < group.lanes.size(); ++index) {
        visit_compared(job, group, *group.lanes[index], [&](const auto& charge, PathId path, const auto& part) {
            const auto slice = slices.find(charge.slice);
            if (slice == slices.end() || slice->second.slowest != index || part.value <= 0) return;
            excess.blame[path] += slice->second.excess * part.value / slice->second.lanes[index].work;
        });
    }
    return excess;
}

}  // namespace strobo::findings

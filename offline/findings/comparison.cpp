#include "offline/findings/comparison.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace strobo::findings {
namespace {

/// Of one figure over the lanes.
struct Range {
    double sum = 0, least = INFINITY, most = 0;
    size_t lanes = 0;

    void add(double value) { sum += value, least = std::min(least, value), most = std::max(most, value), ++lanes; }
    [[nodiscard]] double least_of(size_t all_lanes) const { return lanes < all_lanes ? 0 : least; }
};

class Comparer {
public:
    Comparer(const Job& job, const Group& group)
        : job_(job), group_(group), size_(static_cast<double>(group.lanes.size())) {}

    Comparison compare() {
        add_up_work();
        const double cpus = job_.cpus_for(group_.lanes);
        // With fewer CPUs than lanes, one that finishes early leaves its CPU to the others.
        const double by_sums = std::clamp(result_.most - result_.mean * size_ / cpus, 0.0, group_.mean_idle);
        if (by_sums > 0) blame_the_slowest(by_sums);
        result_.explained_wait = by_sums;
        if (cpus == size_ && group_.kind != Group::Kind::pool && group_.share_their_paths &&
            group_.mean_idle > by_sums + kLeastSeconds) {
            consider(excess_by_phases());
            Excess by_turns = excess_by_turns(job_, group_);
            result_.wait_by_turns = std::max(by_turns.seconds - by_sums, 0.0);
            result_.explained_wait = std::max(result_.explained_wait, by_turns.seconds);
            // A lane that is kept from its CPU also falls behind for a while.
            const double extra = by_turns.seconds -= seconds_stalled(group_.lanes);
            if (result_.mean + extra >= kLeastUnevenness * (result_.mean - extra / (size_ - 1)))
                consider(std::move(by_turns));
        }
        result_.all.erase(kIoPath);
        return std::move(result_);
    }

private:
    void add_up_work() {
        SecondsByPath own;
        for (const Lane* lane : group_.lanes) {
            own.clear();
            analysis::Tally tally;
            visit_compared(job_, group_, *lane, [&](const analysis::Charge&, PathId path, const analysis::Tally& part) {
                own[path] += part.value;
                tally += part;
            });
            for (const auto& [path, seconds] : own) by_path_[path].add(seconds);
            work_.push_back(lane->measured(tally));
            period_ += lane->period / size_;
        }
        for (const auto& [path, range] : by_path_) result_.all[path] = range.sum / size_;
        result_.slowest =
            group_.lanes[std::ranges::max_element(work_, {}, &analysis::Measurement::value) - work_.begin()];
        result_.most = analysis::true_largest(work_);
        result_.mean = analysis::mean_of(work_);
    }

    void blame_the_slowest(double seconds) {
        const auto is_slow = [&](const analysis::Measurement& work) {
            return work.value >= (result_.most + result_.mean) / 2;
        };
        const auto slow_lanes = static_cast<double>(std::ranges::count_if(work_, is_slow));
        SecondsByPath slow;
        for (size_t index = 0; index < work_.size(); ++index) {
            if (!is_slow(work_[index])) continue;
            visit_compared(job_, group_, *group_.lanes[index], [&](auto&, PathId path, const analysis::Tally& part) {
                slow[path] += part.value / slow_lanes;
            });
        }
        if (slow_lanes == 1 && group_.share_their_paths) find_paths_run_alone(slow);

        double in_io = 0;
        double alone = 0;
        double uneven = 0;
        for (const auto& [path, mean] : result_.all) {
            const double excess = slow[path] - mean;
            (path == kIoPath ? in_io : run_alone_.contains(path) ? alone : uneven) += excess;
            if (path != kIoPath) (run_alone_.contains(path) ? result_.alone : result_.uneven).blame[path] = excess;
        }
        const double whole = std::max(in_io, 0.0) + alone + std::max(uneven, 0.0);
        if (whole <= 0) return;
        result_.alone.seconds = seconds * alone / whole;
        if (is_beyond_cpu_speed(slow, slow_lanes)) result_.uneven.seconds = seconds * std::max(uneven, 0.0) / whole;
    }

    /// A slow CPU stretches all of a lane's work a little, and would pass for more work.
    bool is_beyond_cpu_speed(SecondsByPath& slow, double slow_lanes) {
        if (result_.most >= kLeastUnevenness * analysis::true_smallest(work_)) return true;
        if (!group_.share_their_paths) return false;
        double lopsided = 0;
        for (const auto& [path, excess] : result_.uneven.blame) {
            const double others = (result_.all[path] * size_ - slow[path] * slow_lanes) / (size_ - slow_lanes);
            if (slow[path] >= kLeastSamples * period_ && slow[path] >= kLeastUnevennessInFunction * others)
                lopsided += excess;
        }
        return lopsided >= (result_.most - result_.mean) / 2;
    }

    /// Those under a function that the slowest spent long in, and the others next to no time.
    void find_paths_run_alone(const SecondsByPath& slowest) {
        constexpr double kNextToNothing = 0.05;
        constexpr double kSlack = 1.3;
        const auto with_callees = [&](const SecondsByPath& seconds) {
            SecondsByPath totals;
            for (const auto& [path, value] : seconds) {
                for (PathId at = path; at != 0 && at != kIoPath; at = job_.stacks.caller_of(at)) totals[at] += value;
            }
            return totals;
        };
        SecondsByPath own = with_callees(slowest);
        SecondsByPath mean = with_callees(result_.all);
        for (const auto& [path, seconds] : slowest) {
            for (PathId at = path; at != 0 && at != kIoPath; at = job_.stacks.caller_of(at)) {
                const double of_others = (mean[at] * size_ - own[at]) / (size_ - 1);
                if (own[at] < kLeastSamples * period_ || of_others > kNextToNothing * own[at]) continue;
                run_alone_.insert(path);
                result_.alone_for += (seconds - result_.all[path]) * size_ / (size_ - 1);
                break;
            }
        }
        // Where the others ran code of their own meanwhile, the lanes have different tasks, and one task is too long.
        const double lead = (result_.most - result_.mean) * size_ / (size_ - 1);
        if (result_.alone_for > kSlack * lead) run_alone_.clear();
    }

    /// One lane can be slowest in one function and another in the next, so that their sums are even. They then also
    /// wait in different places, and each of the two signs bounds the loss.
    Excess excess_by_phases() {
        constexpr double kRunByAll = 0.1;
        const double deviations = std::sqrt(2 * std::log(size_)) + 2;
        Excess excess;
        double of_any_code = 0;
        for (const auto& [path, range] : by_path_) {
            const double mean = range.sum / size_;
            if (range.most - mean < deviations * std::sqrt(period_ * (mean + period_) * (1 - 1 / size_))) continue;
            of_any_code += range.most - mean;
            const double least = range.least_of(work_.size());
            if (least < kRunByAll * range.most || range.most < kLeastUnevennessInFunction * least) continue;
            excess.seconds += excess.blame[path] = range.most - mean;
        }
        result_.explained_wait = std::max(result_.explained_wait, of_any_code);
        if (excess.seconds > 0) excess.seconds = std::min(excess.seconds, uneven_waiting());
        return excess;
    }

    [[nodiscard]] double uneven_waiting() const {
        std::unordered_map<profile::NodeId, Range> sites;
        std::unordered_map<profile::NodeId, double> own;
        for (const Lane* lane : group_.lanes) {
            own.clear();
            visit_waits(job_, group_, *lane, [&](const auto& charge) { own[charge.node] += charge.tally.value; });
            for (const auto& [node, seconds] : own) sites[node].add(seconds);
        }
        double seconds = 0;
        for (const auto& [node, range] : sites) seconds += range.sum / size_ - range.least_of(work_.size());
        return seconds;
    }

    /// Takes it in the place of the comparison of sums, if it explains clearly more.
    void consider(Excess excess) {
        constexpr double kClearlyMore = 1.5;
        double whole = 0;
        double kept = 0;
        for (const auto& [path, seconds] : excess.blame) whole += seconds;
        std::erase_if(excess.blame,
                      [&](const auto& one) { return one.first == kIoPath || run_alone_.contains(one.first); });
        for (const auto& [path, seconds] : excess.blame) kept += seconds;
        if (kept <= 0) return;
        excess.seconds = std::min(excess.seconds, group_.mean_idle) * kept / whole;
        if (excess.seconds <= kClearlyMore * result_.uneven.seconds) return;
        // The sums can tell the same story, and only be too noisy to prove it.
        const double most = std::ranges::max(work_, {}, &analysis::Measurement::value).value;
        result_.takes_turns = excess.seconds > kClearlyMore * (most - result_.mean) || result_.uneven.seconds > 0;
        if (!result_.takes_turns) result_.most = most;
        result_.uneven = std::move(excess);
    }

    const Job& job_;
    const Group& group_;
    double size_;
    double period_ = 0;
    std::vector<analysis::Measurement> work_;
    std::unordered_map<PathId, Range> by_path_;
    std::unordered_set<PathId> run_alone_;
    Comparison result_;
};

}  // namespace

Comparison compare(const Job& job, const Group& group) { return Comparer(job, group).compare(); }

}  // namespace strobo::findings

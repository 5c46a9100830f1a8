#include "offline/read/finish/completion.h"

#include <map>
#include <utility>

#include "offline/read/slices.h"

namespace strobo::read {
namespace {

using profile::Cost;

/// Blobs store whole microseconds.
constexpr double kRoundingError = 1e-5;

/// For each slice of a thread's life, the seconds that none of its costs covers.
class Gaps {
public:
    explicit Gaps(const Completion& thread)
        : first_(slice_at(thread.start)), last_(std::max(first_, slice_at(thread.end))) {
        for (uint16_t slice = first_; slice <= last_; ++slice) {
            seconds_.push_back(std::min(thread.end, slice_start(slice + 1)) -
                               std::max(thread.start, slice_start(slice)));
        }
    }

    void cover(uint16_t slice, double seconds) {
        if (slice >= first_ && slice <= last_) seconds_[slice - first_] -= seconds;
    }

    /// Shares `cost.value` among the gaps, by their sizes.
    void fill(Cost cost, std::vector<Cost>& costs) {
        double all_gaps = 0;
        for (double& gap : seconds_) all_gaps += gap = std::max(gap, 0.0);
        const size_t first_added = costs.size();
        const double seconds = std::exchange(cost.value, 0);
        double left = seconds;
        for (cost.slice = first_; cost.slice < last_ && all_gaps > 0; ++cost.slice) {
            cost.value += seconds * seconds_[cost.slice - first_] / all_gaps;
            // Small amounts are carried on to a later slice, or ten thousand ranks would have a cost in every one.
            const double width = slice_start(cost.slice + 1) - slice_start(cost.slice);
            if (cost.value < width / 4) continue;
            costs.push_back(cost);
            left -= std::exchange(cost.value, 0);
        }
        cost.value = left;
        cost.slice = last_;
        if (left > kRoundingError / 100) costs.push_back(cost);
        for (const Cost& added : std::span(costs).subspan(first_added)) cover(added.slice, added.value);
    }

private:
    uint16_t first_, last_;
    std::vector<double> seconds_;
};

Gaps gaps_of(const std::vector<Cost>& costs, const Completion& thread, const std::vector<RecordedTime>& recorded) {
    Gaps gaps(thread);
    for (size_t slice = 0; slice < recorded.size(); ++slice) {
        gaps.cover(slice_in_run(slice, thread.offset, thread.end),
                   recorded[slice].on_cpu * thread.cpu_scale + recorded[slice].off_cpu);
    }
    if (!recorded.empty()) return gaps;
    for (const Cost& cost : costs) {
        if (cost.metric == profile::kCpuTime || cost.metric == profile::kOffCpuTime) gaps.cover(cost.slice, cost.value);
    }
    return gaps;
}

/// Two slices of a process's time can fall in one of the run's. Their levels must not be added up, so the higher stays.
void drop_covered_levels(std::vector<Cost>& costs, const Completion& thread, std::span<const profile::Metric> metrics) {
    using Moment = std::pair<profile::MetricId, uint16_t>;
    const auto is_level = [&](const Cost& cost) { return metrics[cost.metric].combine == profile::Combine::peak; };
    std::map<Moment, double> levels;
    for (const Cost& cost : costs) {
        if (is_level(cost)) levels[{cost.metric, cost.slice}] += cost.value;
    }
    if (levels.size() < 2) return;
    const auto in_run = [&](Moment own) {
        return Moment{own.first, slice_in_run(own.second, thread.offset, thread.end)};
    };
    std::map<Moment, Moment> highest;
    for (const auto& [own, level] : levels) {
        Moment& kept = highest.try_emplace(in_run(own), own).first->second;
        if (level > levels.at(kept)) kept = own;
    }
    std::erase_if(costs, [&](const Cost& cost) {
        const Moment own{cost.metric, cost.slice};
        return is_level(cost) && highest.at(in_run(own)) != own;
    });
}

}  // namespace

void complete(std::vector<Cost>& costs, const Completion& thread, const Reduction& reduction,
              std::span<const profile::Metric> metrics) {
    drop_covered_levels(costs, thread, metrics);
    for (Cost& cost : costs) {
        cost.slice = slice_in_run(cost.slice, thread.offset, thread.end);
        if (cost.metric == profile::kCpuTime) cost.value *= thread.cpu_scale;
    }
    // Room for just these spares each of a large job's threads a vector of twice the size.
    costs.reserve(costs.size() + 3 + thread.at_start.size());
    std::optional<Gaps> gaps;
    const auto add_uncovered = [&](profile::MetricId clock, double seconds, profile::ActivityId activity,
                                   bool needs_a_time) {
        const Cost cost{.node = thread.unattributed,
                        .value = seconds,
                        .slice = slice_at(thread.start),
                        .metric = clock,
                        .activity = activity};
        if (!needs_a_time || reduction.grain.keeps_none()) return costs.push_back(cost);
        if (!gaps) gaps = gaps_of(costs, thread, reduction.recorded);
        gaps->fill(cost, costs);
    };
    // Thousands of threads may each have run for less than that.
    const bool is_rounded = std::ranges::count(costs, profile::kCpuTime, &Cost::metric) > 0;
    if (thread.unsampled >= (is_rounded ? kRoundingError : kRoundingError / 100))
        add_uncovered(profile::kCpuTime, thread.unsampled, profile::kCompute, true);
    if (thread.queued >= kRoundingError)
        add_uncovered(profile::kOffCpuTime, thread.queued, thread.queue_activity, true);
    // A helper's sleep is only ever shown as a sum.
    if (thread.helper ? thread.asleep > 0 : thread.asleep >= kRoundingError)
        add_uncovered(profile::kOffCpuTime, thread.asleep, thread.sleep_activity, !thread.helper);
    costs.insert(costs.end(), thread.at_start.begin(), thread.at_start.end());
    reduction.grain.apply(costs, metrics);
}

}  // namespace strobo::read

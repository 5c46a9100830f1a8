#include "offline/diff/efficiency.h"

#include <algorithm>
#include <cmath>

namespace strobo::diff {
namespace {

/// The variance covers the differences between the runs where they are larger than sampling explains.
Slowest mean_of(const Matches& matches, const Repeats& repeats, size_t row) {
    const auto runs = static_cast<double>(repeats.runs.size());
    Slowest mean;
    for (const size_t run : repeats.runs) mean += matches.slowest[run][row];
    for (double* sum : {&mean.seconds.value, &mean.waiting, &mean.explained_waiting, &mean.most_work, &mean.all_work})
        *sum /= runs;
    double squares = 0;
    for (const size_t run : repeats.runs)
        squares += std::pow(matches.slowest[run][row].seconds.value - mean.seconds.value, 2);
    mean.seconds.variance = std::max(mean.seconds.variance / runs, squares / std::max(runs - 1, 1.0)) / runs;
    return mean;
}

/// The larger job's time over the smaller one's, if it scales perfectly.
double ideal_ratio(const JobSize& small, const JobSize& large, Growth growth) {
    const auto ratio = [](size_t one, size_t other) { return static_cast<double>(one) / static_cast<double>(other); };
    if (growth == Growth::workers) return 1;
    return growth == Growth::ranks ? ratio(small.threads, large.threads) : ratio(small.workers(), large.workers());
}

Limit cause_of(const Slowest& row, const Scaled& scaled) {
    constexpr double kNearlyAll = 0.9;
    const double work = row.seconds.value - row.waiting;
    if (row.waiting - row.explained_waiting > scaled.lost_seconds / 2 && row.waiting > work / 2) return Limit::waiting;
    if (row.all_work > 0 && row.most_work >= kNearlyAll * row.all_work) return Limit::serial;
    return work - scaled.mean_seconds <= scaled.lost_seconds / 2 ? Limit::more_work : Limit::imbalance;
}

}  // namespace

std::vector<Scaled> scale(const Matches& matches, const Repeats& small, const Repeats& large, Growth growth) {
    // Runs differ by several percent for no reason in the code, and more cores get a lower clock speed.
    constexpr Standard kStandard = {.false_alarms = 0.05, .least_change = 1 / 0.9 - 1};
    constexpr double kLeastShareOfJob = 0.02;
    const double ratio = ideal_ratio(small.size, large.size, growth);
    const size_t job = matches.rows.size();

    std::vector<Slowest> in_large;
    std::vector<Series> family;
    double missed = 0;
    for (size_t row = 0; row <= job; ++row) {
        Reading ideal = mean_of(matches, small, row).seconds;
        ideal = {ideal.value * ratio, ideal.variance * ratio * ratio, ideal.samples, ideal.sample_weight * ratio};
        Reading actual = in_large.emplace_back(mean_of(matches, large, row)).seconds;
        actual.value -= in_large.back().explained_waiting;
        family.push_back({{ideal}, {actual}});
        if (row < job && matches.rows[row].unattributed) missed += ideal.value;
    }

    const auto is_in_doubt = [&](size_t run) { return matches.has_rows_in_doubt[run]; };
    const bool rows_are_known =
        std::ranges::none_of(small.runs, is_in_doubt) && std::ranges::none_of(large.runs, is_in_doubt);

    std::vector<Scaled> rows;
    for (const Change& change : judge(family, kStandard)) {
        const size_t row = rows.size();
        const Slowest& slowest = in_large[row];
        Scaled& scaled = rows.emplace_back(
            Scaled{slowest.seconds.value, change.before, slowest.all_work / static_cast<double>(large.size.workers()),
                   change.after - change.before, change.tested, !rows_are_known && row < job});
        // What sampling missed in the smaller job may all have been this row's.
        const bool clear = change.verdict == Verdict::more && change.interval.low > missed;
        const bool matters =
            scaled.lost_seconds >= kLeastShareOfJob * (in_large[job].seconds.value - in_large[job].waiting);
        if (row < job && !matches.rows[row].unattributed && clear && matters) scaled.limit = cause_of(slowest, scaled);
    }
    return rows;
}

}  // namespace strobo::diff

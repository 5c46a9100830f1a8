#include "offline/diff/slowest.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace strobo::diff {
namespace {

using analysis::Tally;

Reading reading_on_lane(const Tally& part, const Tally& whole, double period) {
    return {part.value, analysis::variance_of(part, whole), part.samples,
            whole.samples > 0 ? whole.sampled() / whole.samples : period};
}

/// Chance alone puts the largest of many noisy figures well above the truth. So it is drawn towards the mean of those
/// that lie within noise of it, as far as sampling explains their differences. Lanes that aren't listed have none.
Reading largest_of(const std::vector<Reading>& lanes, size_t workers) {
    if (lanes.empty()) return {};
    Reading top = *std::ranges::max_element(lanes, {}, &Reading::value);
    const size_t all = std::max(lanes.size(), workers);
    // The largest of n normal deviates is seldom above this.
    const double luck = std::sqrt(2 * std::log(static_cast<double>(all)));
    constexpr double kMargin = 1.5;
    double count = 0, sum = 0, squares = 0, noise = 0;
    const auto add = [&](const Reading& lane, double times) {
        if (top.value - lane.value > (luck + kMargin) * std::sqrt(top.variance + lane.variance)) return;
        count += times, sum += times * lane.value, squares += times * lane.value * lane.value;
        noise += times * lane.variance;
    };
    for (const Reading& lane : lanes) add(lane, 1);
    add({}, static_cast<double>(all - lanes.size()));
    if (count < 2 || top.variance <= 0) return top;
    const double mean = sum / count;
    const double spread = (squares - sum * mean) / (count - 1);
    const double real_part = spread > noise / count ? 1 - noise / count / spread : 0;
    top.value = std::max(mean + real_part * (top.value - mean), top.value - luck * std::sqrt(top.variance));
    return top;
}

/// A sleep that only another thread or process can end.
bool waits_for_another(const profile::Function& function) {
    constexpr std::array kCalls = {"pthread_", "thrd_join", "cnd_", "mtx_", "sem_", "wait"};
    return function.kind != profile::CodeKind::own &&
           std::ranges::any_of(kCalls, [&](const char* start) { return function.name.starts_with(start); });
}

struct LaneCosts {
    std::map<uint32_t, Tally> work, waiting;  ///< By group.
    std::map<uint32_t, double> io_waits;
    Tally selected, unfiltered;
    double all_work = 0, all_waiting = 0, queued = 0;
};

LaneCosts costs_on(const analysis::Selection& selection, const analysis::Selection& recorded, const Lane& lane,
                   const Groups& groups, std::optional<profile::ActivityId> io) {
    using Role = profile::Activity::Role;
    const profile::Profile& profile = selection.profile();
    LaneCosts costs;
    const auto add = [&](const analysis::Charge& charge, bool waiting) {
        (waiting ? costs.waiting : costs.work)[groups.of_charge(charge)] += charge.tally;
        (waiting ? costs.all_waiting : costs.all_work) += charge.tally.value;
        costs.selected += charge.tally;
    };
    for (const uint32_t id : lane.threads) {
        for (const analysis::Charge& charge : selection.charges(id, profile::kCpuTime))
            add(charge, profile.activities[charge.activity].role == Role::waiting);
        for (analysis::Charge charge : recorded.charges(id, profile::kOffCpuTime)) {
            // --own shows the caller, which doesn't say what kind of sleep it was.
            const bool for_another = waits_for_another(profile.function_at(charge.node));
            charge.node = selection.holder_of(charge.node);
            const Role role = profile.activities[charge.activity].role;
            const bool counts = selection.time() == profile::kWallTime ? role != Role::queuing : charge.activity == io;
            if (charge.activity == io) costs.io_waits[groups.of_charge(charge)] += charge.tally.value;
            if (counts) add(charge, role == Role::waiting || for_another);
        }
        for (const profile::Cost& cost : profile.threads[id].costs) {
            if (cost.metric == profile::kCpuTime) costs.unfiltered += Tally::of(cost);
        }
        costs.queued += profile.threads[id].queued_seconds;
    }
    return costs;
}

/// By process and group, for those that run only in OpenMP's single sections.
using SingleWork = std::map<uint32_t, std::map<uint32_t, Tally>>;

SingleWork work_in_single_sections(const analysis::Selection& selection, const Groups& groups) {
    constexpr double kNearlyAll = 0.9;
    const profile::Profile& profile = selection.profile();
    SingleWork single;
    if (std::ranges::count(profile.labels, profile::Label::Kind::single, &profile::Label::kind) == 0) return single;
    std::map<std::pair<uint32_t, uint32_t>, std::pair<Tally, double>> all_and_single;
    for (const uint32_t id : selection.threads()) {
        for (const analysis::Charge& charge : selection.charges(id, profile::kCpuTime)) {
            if (profile.activities[charge.activity].role == profile::Activity::Role::waiting) continue;
            auto& [all, seconds] = all_and_single[{profile.threads[id].process, groups.of_charge(charge)}];
            all += charge.tally;
            if (profile.labels[charge.label].kind == profile::Label::Kind::single) seconds += charge.tally.value;
        }
    }
    for (const auto& [key, sums] : all_and_single) {
        if (sums.second > kNearlyAll * sums.first.value) single[key.first][key.second] = sums.first;
    }
    return single;
}

/// The others wait for the busiest lane, so only its own waiting can have made the job longer.
void add_waiting(const LaneCosts& busiest, double period, SlowestTimes& times) {
    double work_elsewhere = times.queued_seconds - busiest.all_work;
    for (const Slowest& group : times.groups) work_elsewhere += group.seconds.value;
    for (const auto& [group, tally] : busiest.waiting) {
        if (tally.value <= 0) continue;
        times.groups[group] += {reading_on_lane(tally, busiest.unfiltered, period), tally.value,
                                tally.value * std::clamp(work_elsewhere / busiest.all_waiting, 0.0, 1.0)};
    }
}

}  // namespace

Slowest& Slowest::operator+=(const Slowest& other) {
    seconds = {seconds.value + other.seconds.value, seconds.variance + other.seconds.variance,
               seconds.samples + other.seconds.samples, std::max(seconds.sample_weight, other.seconds.sample_weight)};
    waiting += other.waiting;
    explained_waiting += other.explained_waiting;
    io_waits += other.io_waits;
    most_work += other.most_work;
    all_work += other.all_work;
    return *this;
}

SlowestTimes slowest_times(const analysis::Selection& selection, const std::vector<Lane>& lanes, size_t workers,
                           const Groups& groups) {
    const profile::Profile& profile = selection.profile();
    const double period = 1.0 / std::max<uint32_t>(profile.run.rate, 1);
    SlowestTimes times{.groups = std::vector<Slowest>(groups.names.size())};
    std::optional<profile::ActivityId> io;
    if (selection.time() == profile::kCpuTime && selection.filters().clock.empty())
        io = profile::activity_named(profile.activities, profile::kIoName);
    times.adds_io_waits = io.has_value();

    std::vector<std::vector<Reading>> work(groups.names.size());
    std::vector<Reading> selected;
    const analysis::Selection recorded = selection.as_recorded();
    SingleWork single = work_in_single_sections(selection, groups);
    LaneCosts busiest;
    std::pair<bool, double> highest_merit(false, -1);
    for (const Lane& lane : lanes) {
        LaneCosts costs = costs_on(selection, recorded, lane, groups, io);
        // Threads take such sections one after another, so they count as one thread's.
        for (const auto& [group, tally] : single[profile.threads[lane.threads.front()].process])
            costs.work[group] = lane.has_main_thread ? tally : Tally{};
        for (const auto& [group, tally] : costs.work) {
            work[group].push_back(reading_on_lane(tally, costs.unfiltered, period));
            Slowest& slowest = times.groups[group];
            if (tally.value > slowest.most_work)
                slowest.most_work = tally.value, slowest.io_waits = costs.io_waits[group];
            slowest.all_work += tally.value;
        }
        selected.push_back(reading_on_lane(costs.selected, costs.unfiltered, period));
        times.queued_seconds = std::max(times.queued_seconds, costs.queued);
        // A worker thread also waits while its main thread communicates, which would hide the cause.
        if (const std::pair merit(lane.has_main_thread, costs.all_work); merit > highest_merit)
            highest_merit = merit, busiest = std::move(costs);
    }
    for (size_t group = 0; group < work.size(); ++group) times.groups[group].seconds = largest_of(work[group], workers);
    add_waiting(busiest, period, times);

    times.job_is_elapsed = !selection.filters_costs();
    constexpr double kClockResolution = 0.001;
    times.job = times.job_is_elapsed ? Reading{.value = selection.elapsed_seconds(), .sample_weight = kClockResolution}
                                     : largest_of(selected, workers);
    return times;
}

}  // namespace strobo::diff

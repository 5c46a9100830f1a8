#include "offline/findings/efficiency.h"

#include <algorithm>
#include <cmath>

#include "offline/analysis/cut_short.h"
#include "offline/findings/teams.h"

namespace strobo::findings {
namespace {

/// The lane that stands for a rank or for a thread of a team, and its useful time.
struct Member {
    const Lane* lane;
    analysis::Measurement useful;
};

/// A progress thread is in MPI too, but does no work. Without MPI, the lane is the one that lasts longest, such as a
/// script's shell.
Member rank_of(const Job& job, std::span<const Lane> lanes, bool was_suspended) {
    const Lane& caller = *std::ranges::max_element(
        lanes, {}, [](const Lane& lane) { return std::pair(lane.mpi.empty() ? -1 : lane.work.value, lane.all); });
    const Lane* worker = nullptr;
    double others_work = 0;
    for (const Lane& lane : lanes) {
        if (&lane == &caller || seconds_together(job.profile, lane, caller) == 0) continue;
        others_work += lane.work.value;
        if (lane.process == caller.process && (worker == nullptr || lane.work.value > worker->work.value))
            worker = &lane;
    }
    const double suspended = was_suspended ? caller.unexplained_sleep + caller.maybe_suspended_in_calls : 0;
    const double unused = std::max({caller.idle - others_work, suspended, 0.0});
    const double outside_mpi = std::max(caller.all - caller.mpi.value - caller.queued_outside_waits - unused, 0.0);
    // A thread that communicates while another computes costs the rank nothing.
    if (worker != nullptr && worker->work.value > outside_mpi) return {&caller, worker->measured(worker->work)};
    return {&caller, {outside_mpi, caller.measured(caller.mpi).variance}};
}

/// The model's figures, which add up over the steps of a run.
struct UsefulTime {
    double mean = 0, mean_variance = 0;
    double most = 0, most_variance = 0;
    double most_measured = 0;  ///< The largest of the noisy figures, which is too high an estimate of `most`.
    double elapsed = 0, queued = 0;

    void add(const Job& job, const std::vector<Member>& members, double suspended) {
        if (members.empty()) return;
        const auto size = static_cast<double>(members.size());
        std::vector<analysis::Measurement> useful;
        std::vector<double> queued_at_work;
        double length = 0;
        double most_queued = 0;
        for (const auto& [lane, seconds] : members) {
            useful.push_back(seconds);
            mean_variance += seconds.variance / (size * size);
            length = std::max(length, lane->all - lane->mpi_start_and_end - suspended);
            most_queued = std::max(most_queued, lane->queued);
            queued_at_work.push_back(lane->queued_outside_waits);
        }
        if (analysis::is_cut_short(job.profile, members.front().lane->threads.front()))
            analysis::even_out_queuing(useful, queued_at_work);
        const analysis::Measurement largest = std::ranges::max(useful, {}, &analysis::Measurement::value);
        mean += analysis::mean_of(useful);
        most += analysis::true_largest(useful);
        most_measured += largest.value;
        most_variance += largest.variance;
        elapsed += length;
        queued += most_queued;
    }
};

std::optional<Efficiency> efficiency_if(const Job& job, bool suspensions_were_real) {
    const bool of_ranks = std::ranges::any_of(job.crews(), [](const Crew& crew) { return crew.ranks > 1; });
    UsefulTime time;
    for (const Crew& crew : job.crews()) {
        const double suspended = suspensions_were_real ? crew.maybe_suspended : 0;
        if (of_ranks && crew.ranks > 1) {
            std::vector<Member> ranks;
            for (const auto lanes : crew.by_rank()) ranks.push_back(rank_of(job, lanes, suspended > 0));
            time.add(job, ranks, suspended);
        }
        if (of_ranks) continue;
        for (const auto lanes : crew.by_process()) {
            std::vector<Member> team;
            for (const Lane* lane : team_among(lanes)) team.push_back({lane, lane->measured(lane->work)});
            time.add(job, team, suspended);
        }
    }
    if (time.most <= 0 || time.elapsed < kLeastSamples / std::max(job.profile.run.rate, 1U)) return std::nullopt;

    constexpr double kZ95 = 1.96;
    const double mean_margin = kZ95 * std::sqrt(time.mean_variance);
    const double most_margin = kZ95 * std::sqrt(time.most_variance);
    const table::Interval mean{time.mean - mean_margin, time.mean + mean_margin};
    const table::Interval most{time.most - most_margin,
                               std::max(time.most + most_margin, time.most_measured + most_margin / 2)};
    const auto ratio = [](double part, double whole) { return whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 1; };
    const double elapsed = std::max(time.elapsed, time.most);
    return Efficiency{{ratio(time.mean, elapsed), {ratio(mean.low, elapsed), ratio(mean.high, elapsed)}},
                      {ratio(time.mean, time.most), {ratio(mean.low, most.high), ratio(mean.high, most.low)}},
                      {ratio(time.most, elapsed), {ratio(most.low, elapsed), ratio(most.high, elapsed - time.queued)}},
                      time.queued > kLeastShare * elapsed};
}

}  // namespace

std::optional<Efficiency> efficiency_of(const Job& job) {
    if (!job.is_whole()) return std::nullopt;
    std::optional<Efficiency> measured = efficiency_if(job, false);
    if (!measured || std::ranges::none_of(job.crews(), [](const Crew& crew) { return crew.maybe_suspended > 0; }))
        return measured;
    const std::optional<Efficiency> while_running = efficiency_if(job, true);
    if (!while_running) return std::nullopt;
    for (const auto share : {&Efficiency::parallel, &Efficiency::load_balance, &Efficiency::communication}) {
        table::Interval& interval = ((*measured).*share).interval;
        const table::Interval other = ((*while_running).*share).interval;
        interval = {std::min(interval.low, other.low), std::max(interval.high, other.high)};
    }
    return measured;
}

}  // namespace strobo::findings

#include "offline/findings/efficiency.h"

#include <algorithm>
#include <cmath>

#include "offline/analysis/cut_short.h"
#include "offline/findings/teams.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {
namespace {

/// The model's figures, which add up over the steps of a run.
struct UsefulTime {
    double mean = 0, mean_variance = 0;
    double most = 0, most_variance = 0;
    double most_measured = 0;  ///< The largest of the noisy figures, which is too high an estimate of `most`.
    double elapsed = 0, queued = 0;

    /// `busiest` has the busiest lane of each one's rank, and is empty for a team.
    void add(const Job& job, const std::vector<const Lane*>& lanes, const std::vector<const Lane*>& busiest,
             bool was_suspended) {
        const auto size = static_cast<double>(lanes.size());
        std::vector<analysis::Measurement> useful;
        std::vector<double> queued_at_work;
        double length = 0;
        double most_queued = 0;
        double most_suspended = 0;
        for (const Lane* lane : lanes) {
            const double suspended = was_suspended ? lane->unexplained_sleep : 0;
            most_suspended = std::max(most_suspended, suspended);
            const double outside_mpi =
                std::max(lane->all - lane->mpi.value - lane->queued_outside_waits - suspended, 0.0);
            // A thread that communicates while another computes costs the rank nothing.
            const Lane* worker = busiest.empty() ? lane : busiest[useful.size()];
            const bool goes_by_work = busiest.empty() || (worker != lane && worker->work.value > outside_mpi);
            useful.push_back(goes_by_work ? worker->measured(worker->work)
                                          : analysis::Measurement{outside_mpi, lane->measured(lane->mpi).variance});
            mean_variance += useful.back().variance / (size * size);
            length = std::max(length, lane->all - lane->mpi_start_and_end);
            most_queued = std::max(most_queued, lane->queued);
            queued_at_work.push_back(lane->queued_outside_waits);
        }
        if (analysis::is_cut_short(job.profile, lanes.front()->threads.front()))
            analysis::even_out_queuing(useful, queued_at_work);
        const analysis::Measurement largest = std::ranges::max(useful, {}, &analysis::Measurement::value);
        mean += analysis::mean_of(useful);
        most += analysis::true_largest(useful);
        most_measured += largest.value;
        most_variance += largest.variance;
        elapsed += length - most_suspended;
        queued += most_queued;
    }
};

/// A progress thread is in MPI too, but does no work. Without MPI, it is the one that lasts longest, such as a script's
/// shell.
std::vector<const Lane*> mpi_callers_of(const Crew& crew) {
    std::vector<const Lane*> callers;
    for (const auto lanes : crew.by_rank()) {
        callers.push_back(&*std::ranges::max_element(
            lanes, {}, [](const Lane& lane) { return std::pair(lane.mpi.empty() ? -1 : lane.work.value, lane.all); }));
    }
    return callers;
}

std::optional<Efficiency> efficiency_if(const Job& job, bool suspensions_were_real) {
    const bool of_ranks = std::ranges::any_of(job.crews(), [](const Crew& crew) { return crew.ranks > 1; });
    UsefulTime time;
    for (const Crew& crew : job.crews()) {
        const bool was_suspended = suspensions_were_real && crew.may_have_been_suspended;
        if (of_ranks && crew.ranks > 1) time.add(job, mpi_callers_of(crew), busiest_of_each_rank(crew), was_suspended);
        if (of_ranks) continue;
        for (const auto lanes : crew.by_process()) {
            if (const auto team = team_among(lanes); !team.empty()) time.add(job, team, {}, was_suspended);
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
    if (!measured || std::ranges::none_of(job.crews(), &Crew::may_have_been_suspended)) return measured;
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

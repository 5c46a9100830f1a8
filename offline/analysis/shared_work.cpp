#include "offline/analysis/shared_work.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "offline/analysis/slices.h"
#include "offline/analysis/suspension.h"

namespace strobo::analysis {
namespace {

/// How far sampling can move any part of one thread's time.
class SamplingNoise {
public:
    SamplingNoise(const profile::Profile& profile, const profile::Thread& thread, bool with_sleep) {
        for (const profile::Cost& cost : thread.costs) {
            if (cost.metric == profile::kCpuTime) whole_ += Tally::of(cost);
        }
        period_ = whole_.samples > 0 ? whole_.squares / whole_.sampled() : 1.0 / std::max(profile.run.rate, 1U);
        if (with_sleep) stretch_ = stretch_by_queuing(profile, thread);
    }

    [[nodiscard]] Measurement of(const Tally& part) const {
        // Each end of a stretch of time is known only to a period, even if no sample could have fallen elsewhere.
        return {part.value, (variance_of(part, whole_) + period_ * period_ / 4) * stretch_ * stretch_};
    }

private:
    /// The wait for a CPU is charged to the next sample, so it has the samples' noise.
    static double stretch_by_queuing(const profile::Profile& profile, const profile::Thread& thread) {
        std::unordered_set<profile::NodeId> sampled;
        double running = 0;
        double queuing = 0;
        for (const profile::Cost& cost : thread.costs) {
            if (cost.metric != profile::kCpuTime || cost.samples == 0 || !is_work(profile, cost.activity)) continue;
            sampled.insert(cost.node);
            running += cost.value;
        }
        for (const profile::Cost& cost : thread.costs) {
            if (cost.metric == profile::kOffCpuTime && sampled.contains(cost.node)) queuing += cost.value;
        }
        return running > 0 ? 1 + queuing / running : 1;
    }

    Tally whole_;
    double period_;
    double stretch_ = 1;
};

Measurement sum_of(const std::vector<Measurement>& parts) {
    Measurement sum;
    for (const Measurement& part : parts) sum = {sum.value + part.value, sum.variance + part.variance};
    return sum;
}

/// Of threads that lived one after another: the series that did most work.
Measurement busiest_series(const profile::Profile& profile, const Owner& rank, const std::vector<Measurement>& work) {
    std::vector<size_t> by_end(work.size());
    std::iota(by_end.begin(), by_end.end(), 0);
    const auto thread_at = [&](size_t i) -> const profile::Thread& { return profile.threads[rank.threads[i]]; };
    std::ranges::stable_sort(by_end, {}, [&](size_t i) { return thread_at(i).end; });
    // The most up to each end.
    std::map<double, Measurement> most{{-INFINITY, {}}};
    for (const size_t i : by_end) {
        const Measurement series = sum_of({std::prev(most.upper_bound(thread_at(i).start))->second, work[i]});
        if (series.value > most.rbegin()->second.value) most[thread_at(i).end] = series;
    }
    return most.rbegin()->second;
}

Measurement work_of_rank(const profile::Profile& profile, const Owner& rank, const std::vector<Measurement>& threads) {
    const Measurement busiest = std::ranges::max(threads, {}, &Measurement::value);
    const Measurement series = busiest_series(profile, rank, threads);
    // Among many short threads side by side, the best series also picks the best of the noise.
    const bool is_longer =
        series.value - busiest.value > 2 * std::sqrt(series.variance - std::min(series.variance, busiest.variance));
    return is_longer ? series : Measurement{true_largest(threads), busiest.variance};
}

}  // namespace

SharedWork::SharedWork(const Selection& selection, const Peers& peers, profile::MetricId clock,
                       const RegionNodes& regions)
    : selection_(selection),
      peers_(peers),
      clock_(clock),
      regions_(regions),
      company_{selection.profile().run.seconds, 0} {
    const profile::Profile& profile = selection.profile();
    // A suspension adds to whichever call each thread was in.
    if (clock == profile::kWallTime && seconds_maybe_suspended(profile, peers.all_threads()) > 0)
        clock_ = profile::kCpuTime;
    if (peers.kind == Peers::Kind::ranks) return;
    for (const Owner& owner : peers.owners) {
        const profile::Thread& thread = profile.threads[owner.id];
        if (!thread.main) company_ = {std::min(company_.low, thread.start), std::max(company_.high, thread.end)};
        if (peers.kind != Peers::Kind::team || thread.openmp_number != 0) continue;
        const SharesInRegions shares = shares_in_regions(selection, peers, owner, regions);
        for (const uint32_t id : owner.threads) openers_[id] = shares;
    }
}

profile::MetricId SharedWork::clock_of(uint32_t id) const {
    // Only MPI and OpenMP say which sleep is waiting for others. Any other thread may sleep for want of work.
    const profile::Thread& thread = selection_.profile().threads[id];
    return thread.openmp_number || (peers_.kind == Peers::Kind::ranks && thread.main) ? clock_ : profile::kCpuTime;
}

double SharedWork::shared_part(uint32_t id, const Charge& charge) const {
    if (!is_work(selection_.profile(), charge.activity)) return 0;
    const bool is_sleep_of_rank = peers_.kind == Peers::Kind::ranks && charge.tally.samples == 0;
    if (is_sleep_of_rank && profile::waits_for_threads(selection_.profile().function_at(charge.node))) return 0;
    if (const auto opener = openers_.find(id); opener != openers_.end()) {
        if (regions_.inside[charge.node]) return 1;
        const bool has_stack = selection_.root_of(charge.node) != profile::Node::kStacklessRoot;
        return has_stack ? opener->second.with_stack : opener->second.without_stack;
    }
    const profile::Thread& thread = selection_.profile().threads[id];
    if (peers_.kind != Peers::Kind::threads || !thread.main) return 1;
    const double from = std::max(seconds_at_slice(charge.slice), thread.start);
    const double to = std::min(seconds_at_slice(charge.slice + 1U), thread.end);
    return to > from ? std::max(std::min(to, company_.high) - std::max(from, company_.low), 0.0) / (to - from) : 1;
}

std::vector<Charge> SharedWork::charges(uint32_t id) const {
    std::vector<Charge> charges = selection_.charges(id, clock_of(id));
    for (Charge& charge : charges) charge.tally = charge.tally.scaled(shared_part(id, charge));
    std::erase_if(charges, [](const Charge& charge) { return charge.tally.empty(); });
    return charges;
}

double SharedWork::most_work_of_rank(const Owner& rank, const std::vector<Measurement>& work) const {
    const profile::Profile& profile = selection_.profile();
    std::vector<uint32_t> beside_teams;
    double all = 0;
    for (size_t i = 0; i < work.size(); ++i) {
        const profile::Thread& thread = profile.threads[rank.threads[i]];
        if (thread.helper || thread.openmp_number.value_or(0) > 0) continue;
        beside_teams.push_back(rank.threads[i]);
        all += work[i].value;
    }
    if (beside_teams.size() < 2) return 0;
    double in_mpi = 0;
    double queued = 0;
    Interval life{INFINITY, 0};
    for (const uint32_t id : beside_teams) {
        life = {std::min(life.low, profile.threads[id].start), std::max(life.high, profile.threads[id].end)};
        double waited = 0;
        for (const Charge& charge : selection_.charges(id, profile::kWallTime))
            waited += charge.activity == profile::kMpi ? charge.tally.value : 0;
        in_mpi = std::max(in_mpi, waited);
        if (waited == 0) queued = std::max(queued, profile.threads[id].queued_seconds);
    }
    return std::min(all, life.high - life.low - in_mpi - queued);
}

std::vector<Measurement> SharedWork::work() const {
    const profile::Profile& profile = selection_.profile();
    std::vector<Measurement> owners;
    std::vector<double> at_most;
    for (const Owner& owner : peers_.owners) {
        std::vector<Measurement> threads;
        for (const uint32_t id : owner.threads) {
            Tally seconds;
            for (const Charge& charge : charges(id)) seconds += charge.tally;
            threads.push_back(
                SamplingNoise(profile, profile.threads[id], clock_of(id) == profile::kWallTime).of(seconds));
        }
        const bool is_rank = peers_.kind == Peers::Kind::ranks;
        owners.push_back(is_rank ? work_of_rank(profile, owner, threads) : sum_of(threads));
        at_most.push_back(is_rank ? most_work_of_rank(owner, threads) : 0);
    }
    const double slowest = std::ranges::max(owners, {}, &Measurement::value).value;
    for (size_t i = 0; i < owners.size(); ++i)
        owners[i].value = std::max(owners[i].value, std::min(at_most[i], slowest));
    return owners;
}

std::vector<std::vector<Measurement>> SharedWork::work_in(const std::vector<profile::FunctionId>& functions) const {
    const profile::Profile& profile = selection_.profile();
    std::vector<std::vector<Measurement>> all(functions.size());
    for (const Owner& owner : peers_.owners) {
        std::vector<std::vector<Measurement>> threads(functions.size());
        for (const uint32_t id : owner.threads) {
            std::vector<Tally> seconds(functions.size());
            for (const Charge& charge : charges(id)) {
                const auto found = std::ranges::find(functions, selection_.function_at_work(charge.node));
                if (found != functions.end()) seconds[found - functions.begin()] += charge.tally;
            }
            const SamplingNoise noise(profile, profile.threads[id], clock_of(id) == profile::kWallTime);
            for (size_t i = 0; i < functions.size(); ++i) threads[i].push_back(noise.of(seconds[i]));
        }
        for (size_t i = 0; i < functions.size(); ++i) all[i].push_back(sum_of(threads[i]));
    }
    return all;
}

}  // namespace strobo::analysis

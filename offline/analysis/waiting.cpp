// Who waits for whom: the parts of a summary that only a parallel program has.

#include <algorithm>
#include <map>
#include <set>

#include "offline/analysis/summary.h"

namespace strobo::analysis {
namespace {

/// An OpenMP team does, and so do long-lived threads that do nearly all of one process's work. Threads that come and
/// go, or belong to unrelated processes, have nothing to balance.
bool work_side_by_side(const Selection& selection, const std::vector<Owner>& workers) {
    constexpr double kLongLived = 0.5;
    constexpr double kNearlyAll = 0.9;
    const profile::Profile& profile = selection.profile();
    std::set<uint32_t> processes;
    double last_start = 0;
    double first_end = profile.run.seconds;
    double longest_life = 0;
    double work = 0;
    bool in_teams = true;
    for (const Owner& worker : workers) {
        const profile::Thread& thread = profile.threads[worker.id];
        if (!profile.processes[thread.process].rank) processes.insert(thread.process);
        last_start = std::max(last_start, thread.start);
        first_end = std::min(first_end, thread.end);
        if (!thread.main) longest_life = std::max(longest_life, thread.end - thread.start);
        work += thread.cpu_seconds;
        in_teams = in_teams && thread.openmp_number;
    }
    double all_work = 0;
    for (const uint32_t id : selection.threads()) all_work += profile.threads[id].cpu_seconds;
    const bool steady =
        last_start < first_end && longest_life >= kLongLived * profile.run.seconds && work >= kNearlyAll * all_work;
    return processes.size() <= 1 && (in_teams || steady);
}

/// Only MPI and OpenMP say which sleep is waiting for others. Any other thread may sleep for want of work.
bool sleep_is_work(const profile::Thread& thread, bool over_ranks) {
    return thread.openmp_number || (over_ranks && thread.main);
}

double seconds_of_work(const Selection& selection, const Owner& owner, profile::Metric clock, bool over_ranks) {
    double busiest = 0;
    for (const uint32_t thread : owner.threads) {
        const bool with_sleep = sleep_is_work(selection.profile().threads[thread], over_ranks);
        double seconds = 0;
        for (const Charge& charge : selection.charges(thread, with_sleep ? clock : profile::kCpuTime)) {
            if (charge.activity == profile::Activity::compute) seconds += charge.tally.value;
        }
        busiest = std::max(busiest, seconds);
    }
    return busiest;
}

Spread spread_of_work(const Selection& selection, const std::vector<Owner>& owners, profile::Metric clock,
                      bool over_ranks) {
    std::vector<double> seconds;
    double sum = 0;
    for (const Owner& owner : owners) sum += seconds.emplace_back(seconds_of_work(selection, owner, clock, over_ranks));
    const auto least = std::ranges::min_element(seconds);
    const auto most = std::ranges::max_element(seconds);
    return {*least, sum / static_cast<double>(owners.size()), *most, owners[least - seconds.begin()].id,
            owners[most - seconds.begin()].id};
}

Imbalance imbalance_of_work(const Selection& selection, const std::vector<Owner>& owners, profile::Metric clock,
                            bool over_ranks) {
    const Spread work = spread_of_work(selection, owners, clock, over_ranks);
    return {.over_ranks = over_ranks, .work = work, .seconds_to_save = std::max(work.max - work.mean, 0.0)};
}

void add_worst_function(const Selection& selection, const std::vector<Owner>& owners, profile::Metric clock,
                        Imbalance& imbalance) {
    const size_t count = selection.profile().functions.size();
    const auto functions = spreads(selection, owners, clock, count, [&](const Charge& charge) {
        return charge.activity == profile::Activity::compute ? selection.function_of(charge.node) : UINT32_MAX;
    });
    const auto worst = std::ranges::max_element(functions, {}, [](auto& spread) { return spread.max - spread.mean; });
    if (worst->max > worst->mean) {
        imbalance.function = static_cast<profile::FunctionId>(worst - functions.begin());
        imbalance.function_seconds = *worst;
    }
}

/// As when one rank waits for a disk, and the others for it.
bool sleep_changes_the_finding(const Imbalance& by_cpu, const Imbalance& by_wall) {
    constexpr double kTelling = 0.1;
    const bool same_owner = by_cpu.work.max_owner == by_wall.work.max_owner;
    const double known = same_owner && by_cpu.work.max > 0 ? by_cpu.seconds_to_save / by_cpu.work.max : 0;
    return by_wall.seconds_to_save > (known + kTelling) * by_wall.work.max;
}

}  // namespace

void add_imbalances(const Selection& selection, Summary& summary) {
    const bool over_ranks = compares_ranks(selection);
    const std::vector<Owner> owners = over_ranks ? ranks_of(selection) : workers_of(selection);
    if (owners.size() < 2 || !(over_ranks || work_side_by_side(selection, owners))) return;
    const bool sleep_counts = over_ranks || selection.profile().threads[owners.front().id].openmp_number;
    const profile::Metric clock = sleep_counts ? selection.time() : profile::kCpuTime;
    const Imbalance found = imbalance_of_work(selection, owners, clock, over_ranks);
    if (found.work.max > 0) add_worst_function(selection, owners, clock, summary.imbalance.emplace(found));
    if (!sleep_counts || clock == kWallTime) return;
    const Imbalance by_wall = imbalance_of_work(selection, owners, kWallTime, over_ranks);
    if (sleep_changes_the_finding(found, by_wall)) {
        add_worst_function(selection, owners, kWallTime, summary.wall_imbalance.emplace(by_wall));
    }
}

std::vector<MpiCall> mpi_calls(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<MpiCall> calls;
    std::map<std::pair<profile::FunctionId, std::optional<profile::FunctionId>>, uint32_t> indexes;
    std::vector<uint32_t> call_of_node(profile.nodes.size(), UINT32_MAX);
    const auto add_call = [&](profile::NodeId node) {
        const profile::NodeId parent = profile.nodes[node].parent;
        MpiCall call{.call = selection.function_of(node)};
        if (parent >= profile::Node::kFirst) call.caller = selection.function_of(parent);
        const auto [entry, added] = indexes.try_emplace({call.call, call.caller}, calls.size());
        if (added) calls.push_back(call);
        return entry->second;
    };
    for (const uint32_t thread : selection.threads()) {
        if (profile.threads[thread].helper) continue;
        for (const Charge& charge : selection.charges(thread, kWallTime)) {
            if (charge.activity != profile::Activity::mpi) continue;
            if (call_of_node[charge.node] == UINT32_MAX) call_of_node[charge.node] = add_call(charge.node);
            calls[call_of_node[charge.node]].seconds += charge.tally;
        }
    }
    if (calls.empty()) return calls;
    const std::vector<Owner> ranks = working_ranks_of(selection);

    const auto by_call = spreads(selection, ranks, kWallTime, calls.size(), [&](const Charge& charge) {
        return charge.activity == profile::Activity::mpi ? call_of_node[charge.node] : UINT32_MAX;
    });
    for (size_t index = 0; index < calls.size(); ++index) calls[index].ranks = by_call[index];
    std::ranges::stable_sort(calls, std::greater{}, [](const MpiCall& call) { return call.seconds.value; });
    return calls;
}

}  // namespace strobo::analysis

// Time that every rank spends in MPI, and that neither uneven work nor shared CPUs explain.

#include <fmt/core.h>
#include <algorithm>
#include <numeric>

#include "offline/analysis/labels.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {
namespace {

const char* advice_on_mpi_call(std::string_view call) {
    const auto has = [&](std::string_view part) { return call.find(part) != std::string_view::npos; };
    if (has("educe")) return "Combine several values into one reduction, or reduce less often.";
    if (has("cast") || has("gather") || has("catter") || has("toall"))
        return "Send each rank only the data that it needs, in fewer calls.";
    return "Send less data in fewer messages, or run on fewer ranks so that each has more work between them.";
}

/// The calls of the rank that waited least, since the others' calls also hold their waits for it.
Delay describe_transfers(const Job& job, const Lane& lane, double least, double saving) {
    CostlyCode calls;
    for (const uint32_t thread : lane.threads) {
        for (const analysis::Charge& charge : job.selection.charges(thread, profile::kWallTime)) {
            if (job.stacks[charge.node].mpi_call != MpiCallKind::transfer) continue;
            calls.by_node[charge.node] += charge.tally.value;
            calls.tally += charge.tally;
        }
    }
    if (calls.tally.samples < kLeastSamples && calls.tally.exact < kLeastSeconds) return {};
    const std::vector<Place> callers = calls.callers(job);
    const std::string call = calls.main_entry(job);
    return {saving, first_of(callers),
            fmt::format("every rank spends {} or more in MPI, above all in {}{}.", analysis::seconds_label(least), call,
                        from_callers(callers)),
            advice_on_mpi_call(call)};
}

Delay communication_in(const Job& job, const Crew& crew, const Unevenness& uneven) {
    if (crew.ranks < 2 || !crew.has_all_ranks) return {};
    std::vector<const Lane*> callers;
    std::vector<analysis::Measurement> transfers;
    double mean_wait = 0;
    for (const auto lanes : crew.by_rank()) {
        const Lane& caller = *callers.emplace_back(&*std::ranges::max_element(lanes, {}, &Lane::mpi_transfers));
        // A thread that communicates while another computes costs the rank nothing.
        double most_work = 0;
        for (const Lane& lane : lanes) most_work = std::max(most_work, lane.work.value);
        const double exposed = std::max(caller.all - caller.mpi_start_and_end - most_work, 0.0);
        transfers.push_back({std::min(caller.mpi_transfers, exposed), caller.measured(caller.mpi).variance});
        mean_wait += (caller.mpi.value - caller.mpi_start_and_end) / static_cast<double>(crew.ranks);
    }
    if (job.cpus_for(callers) < static_cast<double>(callers.size())) return {};
    const double least = analysis::true_smallest(transfers);
    const double most_sleep = std::ranges::max(callers, {}, &Lane::in_pauses)->in_pauses;
    const double saving = std::min(least - most_sleep, mean_wait - uneven.explained_wait) - seconds_stalled(callers);
    // Where ranks are seen to take turns, they are likely to do so within a slice too.
    constexpr double kTelling = 0.25;
    if (saving <= 0 || uneven.wait_by_turns > kTelling * saving) return {};
    const auto fewest = std::ranges::min_element(transfers, {}, &analysis::Measurement::value);
    return describe_transfers(job, *callers[fewest - transfers.begin()], least, saving);
}

}  // namespace

std::optional<Finding> communication(const Job& job) {
    if (!job.is_whole()) return std::nullopt;
    std::vector<Delay> delays;
    for (size_t index = 0; index < job.crews().size(); ++index)
        delays.push_back(communication_in(job, job.crews()[index], job.unevenness()[index]));
    return worst_delay(job, delays, "communication", kLeastCommunicationShare);
}

}  // namespace strobo::findings

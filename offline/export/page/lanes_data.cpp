// The ranks or threads that the charts compare, and the heat map of their functions.

#include <fmt/core.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "offline/analysis/labels.h"
#include "offline/analysis/steps.h"
#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

constexpr size_t kMostThreadLanes = 10'000;
constexpr size_t kHeatRows = 16;

std::string lane_name(const Context& context, const Lanes& lanes, const analysis::Owner& owner) {
    const bool several_steps = context.selection.steps().size() > 1;
    if (lanes.ranks) return analysis::rank_label(context.profile, owner.id, several_steps ? owner.step : std::nullopt);
    const profile::Thread& thread = context.profile.threads[owner.id];
    if (thread.openmp_number && context.summary.processes == 1) return fmt::format("thread {}", *thread.openmp_number);
    return label_of(context.profile, owner.id);
}

bool measured(const analysis::Selection& selection, const analysis::Owner& owner, profile::MetricId metric) {
    return std::ranges::any_of(owner.threads, [&](uint32_t thread) {
        if (selection.is_total_only(metric, thread)) return false;
        return !selection.is_event(metric) || selection.profile().threads[thread].total(metric);
    });
}

}  // namespace

Lanes lanes_of(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    if (analysis::compares_ranks(selection)) {
        Lanes lanes{.ranks = true, .owners = analysis::ranks_of(selection)};
        if (!selection.filters().ranks.empty()) return lanes;
        for (const uint32_t step : selection.steps()) {
            for (const uint32_t rank : profile.run.steps[step].missing_ranks) lanes.owners.push_back({rank, {}, step});
        }
        std::ranges::sort(lanes.owners, {}, [](const analysis::Owner& rank) { return std::pair(rank.step, rank.id); });
        return lanes;
    }
    std::vector<analysis::Owner> threads = analysis::workers_of(selection);
    if (threads.empty()) {
        for (const uint32_t thread : selection.threads())
            threads.push_back({thread, {thread}, analysis::step_of(profile, thread)});
    }
    std::ranges::stable_sort(threads, {}, [&](const analysis::Owner& owner) {
        const profile::Thread& thread = profile.threads[owner.id];
        return std::tuple(owner.step, thread.process, thread.openmp_number.value_or(thread.main ? 0 : UINT32_MAX));
    });
    std::vector<double> seconds;
    for (const analysis::Owner& thread : threads) seconds.push_back(profile.threads[thread.id].cpu_seconds);
    const std::vector<bool> kept = greatest(seconds, kMostThreadLanes);
    Lanes lanes;
    for (size_t index = 0; index < threads.size(); ++index) {
        if (kept[index]) lanes.owners.push_back(threads[index]);
    }
    lanes.left_out = selection.threads().size() - lanes.owners.size();
    return lanes;
}

Json lanes_data(const Context& context, const Lanes& lanes) {
    Json names = Json::array();
    Json hosts = Json::array();
    std::vector<size_t> step_starts;
    for (const analysis::Owner& owner : lanes.owners) {
        if (names.empty() || lanes.owners[names.size() - 1].step != owner.step) step_starts.push_back(names.size());
        names.push_back(lane_name(context, lanes, owner));
        std::string host;
        if (context.summary.hosts > 1 && !owner.threads.empty()) {
            host = context.profile.processes[context.profile.threads[owner.threads.front()].process].host;
        }
        hosts.push_back(table::printable(host));
    }
    return {{"kind", lanes.ranks ? "rank" : "thread"},
            {"names", std::move(names)},
            {"hosts", std::move(hosts)},
            {"stepStarts", step_starts},
            {"leftOut", lanes.left_out}};
}

Json heat_data(Context& context, const Lanes& lanes) {
    const profile::MetricId metric = context.selection.metric();
    const std::vector<profile::FunctionId> functions = context.costliest(metric, kHeatRows);
    std::vector<size_t> row_of(context.profile.functions.size(), functions.size());
    Json rows = Json::array();
    for (const profile::FunctionId function : functions) {
        row_of[function] = rows.size();
        rows.push_back({{"function", context.list(function)}, {"amounts", Json::array()}});
    }
    for (const analysis::Owner& owner : lanes.owners) {
        std::vector<double> values(functions.size() + 1);
        context.selection.visit_own_charges(owner.threads, metric, [&](const analysis::Charge& charge) {
            values[row_of[context.selection.function_of(charge.node)]] += charge.tally.value;
        });
        const bool known = measured(context.selection, owner, metric);
        for (size_t row = 0; row < functions.size(); ++row) {
            rows[row]["amounts"].push_back(known ? Json(context.amount_of(values[row], metric)) : Json(nullptr));
        }
    }
    return rows;
}

}  // namespace strobo::exports::page

#include "offline/views/spread_columns.h"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "offline/analysis/steps.h"
#include "offline/analysis/units.h"

namespace strobo::views {
namespace {

using analysis::Spread;

/// One of a spread's two owners, as a cell for JSON or for text.
using OwnerCell = std::function<table::Cell(uint32_t owner, bool for_text)>;

void add_spread_columns(Sheet& sheet, const std::vector<Spread>& spreads, const std::string& owner,
                        const OwnerCell& owner_cell, table::Unit unit, bool shown) {
    const std::string group_name = owner + "s";
    const auto add_figure = [&](const std::string& key, double Spread::*figure, int dispensable) {
        sheet.add({key, shown ? owner + " " + key : "", unit, group_name, dispensable},
                  [&](uint32_t group) { return spreads.empty() ? table::Cell{} : spreads[group].*figure; });
    };
    const auto add_owner = [&](const std::string& key, uint32_t Spread::*id, int dispensable) {
        sheet.add({key + "_" + owner, "", table::Unit::integer, group_name}, [&](uint32_t group) {
            return spreads.empty() ? table::Cell{} : owner_cell(spreads[group].*id, false);
        });
        if (!shown || spreads.empty()) return;
        sheet.add({"", key + " on", table::Unit::integer, "", dispensable}, [&](uint32_t group) {
            return spreads[group].max > spreads[group].min ? owner_cell(spreads[group].*id, true) : table::Cell{};
        });
    };
    if (analysis::has_several_steps(sheet.selection().profile())) {
        const bool step_shown = shown && sheet.selection().steps().size() > 1;
        sheet.add(
            {"step", step_shown ? "in step" : "", table::Unit::integer, group_name, Dispensable::spread},
            [&](uint32_t group) { return spreads.empty() ? table::Cell{} : table::or_missing(spreads[group].step); });
    }
    add_figure("min", &Spread::min, Dispensable::spread);
    add_owner("min", &Spread::min_owner, Dispensable::detail);
    add_figure("mean", &Spread::mean, Dispensable::detail);
    add_figure("max", &Spread::max, Dispensable::spread);
    add_owner("max", &Spread::max_owner, Dispensable::spread);
}

}  // namespace

void add_rank_spreads(Sheet& sheet, const std::vector<Spread>& spreads, table::Unit unit, bool shown) {
    add_spread_columns(
        sheet, spreads, "rank", [](uint32_t rank, bool) { return int64_t{rank}; }, unit, shown);
}

void add_spreads(Sheet& sheet, const Subject& subject, const analysis::Grouping& grouping) {
    const analysis::Selection& selection = subject.selection;
    const auto over = [&](std::vector<analysis::Owner> owners) {
        // Their share of any function would read as zero.
        std::erase_if(owners, [&](const analysis::Owner& owner) {
            return std::ranges::any_of(owner.threads,
                                       [&](uint32_t id) { return selection.is_total_only(selection.metric(), id); });
        });
        if (owners.empty()) return std::vector<Spread>{};
        return analysis::spreads(selection, owners, selection.metric(), grouping.size,
                                 [&](const analysis::Charge& charge) { return grouping.of_node[charge.node]; });
    };
    const table::Unit unit = analysis::style_of(selection.about(selection.metric())).cell;
    const bool over_ranks = analysis::compares_ranks(selection);
    add_rank_spreads(sheet, over(analysis::ranks_of(selection)), unit, over_ranks);

    const auto thread_cell = [&](uint32_t id, bool for_text) -> table::Cell {
        const profile::Thread& thread = selection.profile().threads[id];
        const auto rank = selection.profile().processes[thread.process].rank;
        const int64_t number = analysis::telling_openmp_number(selection.profile(), id).value_or(thread.tid);
        if (for_text && rank && subject.summary.ranks > 1) return fmt::format("{}:{}", *rank, number);
        return number;
    };
    const auto workers = analysis::workers_of(selection);
    const bool asked_for = selection.filters().over_threads && workers.size() > 1;
    const bool shown = !over_ranks && (asked_for || subject.summary.imbalance);
    add_spread_columns(sheet, over(workers), "thread", thread_cell, unit, shown);
    // The others have next to no CPU time, but can have most of the elapsed time.
    const auto is_timed = [&](uint32_t id) { return !selection.profile().threads[id].helper; };
    if (shown && selection.metric() != profile::kCpuTime &&
        std::cmp_greater(std::ranges::count_if(selection.threads(), is_timed), workers.size()))
        sheet.add_footnote(fmt::format("The thread columns cover only the {} threads that work.", workers.size()));
}

}  // namespace strobo::views

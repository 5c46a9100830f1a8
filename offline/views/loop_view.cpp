// A row for each loop of the source, with its costs and what it is made of.

#include <fmt/core.h>

#include "offline/analysis/labels.h"
#include "offline/analysis/loop_frames.h"
#include "offline/analysis/loop_mix.h"
#include "offline/views/event_columns.h"
#include "offline/views/function_columns.h"
#include "offline/views/machine_code_views.h"
#include "offline/views/spread_columns.h"
#include "offline/views/time_columns.h"

namespace strobo::views {
namespace {

struct LoopRow {
    analysis::LoopOfNode where;  ///< Its costliest place, since a loop that is inlined has several.
    double most_time = -1;
    std::optional<analysis::LoopMix::Result> mix;
};

/// The loop that is shown with the time of a library's loop under --own. Missing if that time is in no loop.
std::optional<profile::NodeId> loop_that_holds(const analysis::Selection& selection,
                                               const std::vector<analysis::LoopOfNode>& loops, profile::NodeId node) {
    const analysis::LoopOfNode& holder = loops[selection.filters().own ? selection.holder_of(node) : node];
    return holder.code != nullptr ? std::optional(holder.node) : std::nullopt;
}

/// By the loop's function.
std::vector<LoopRow> loop_rows(const analysis::Selection& selection, const std::vector<analysis::LoopOfNode>& loops) {
    const profile::Profile& profile = selection.profile();
    std::vector<analysis::Tally> times =
        analysis::costs_by_node(selection.as_recorded(), profile::kCpuTime, analysis::Stacks::as_recorded);
    std::vector<LoopRow> rows(profile.functions.size());
    std::map<profile::FunctionId, analysis::LoopMix> mixes;
    // The time below a node that a hidden loop has already added to the mix of the loop that holds it.
    std::vector<double> counted(times.size());
    for (auto node = static_cast<profile::NodeId>(times.size()); node-- > profile::Node::kFirst;) {
        times[profile.nodes[node].parent] += times[node];
        const analysis::LoopOfNode& loop = loops[node];
        const bool is_hidden = selection.filters().own && selection.holder_of(node) != node;
        const bool is_loop = loop.code != nullptr && loop.node == node;
        if (is_hidden) counted[profile.nodes[node].parent] += is_loop ? times[node].value : counted[node];
        if (!is_loop) continue;
        const profile::Frame& frame = profile.frame_at(node);
        if (LoopRow& row = rows[frame.function]; times[node].value > row.most_time) row = {loop, times[node].value};
        const profile::LoopBlock& block = *loop.code->block_at(frame.address);
        const std::optional<profile::NodeId> holder = loop_that_holds(selection, loops, node);
        // A subtraction can leave a trace of time where there is none.
        const double time = times[node].value - counted[node];
        if (holder && loop.code->copies[block.copy].loop == loop.loop && time > 1e-9 * times[node].value)
            mixes[profile.frame_at(*holder).function].add(*loop.code, block, time);
    }
    for (const auto& [function, mix] : mixes) rows[function].mix = mix.result();
    return rows;
}

/// "2 div, 1 sqrt"
std::string contents_of(const profile::Mix& mix) {
    std::string text;
    for (const auto& [count, word] : {std::pair{mix.divisions, "div"},
                                      {mix.square_roots, "sqrt"},
                                      {mix.gathers, "gather"},
                                      {mix.calls, "call"},
                                      {mix.spills, "spill"}}) {
        if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, word);
    }
    return text;
}

void add_mix_columns(Sheet& sheet, const std::vector<LoopRow>& rows) {
    using Mix = analysis::LoopMix::Result;
    const profile::Run& run = sheet.selection().profile().run;
    const std::optional<uint32_t> cpu_bits = analysis::cpu_vector_bits(run);
    const auto add = [&](table::Column column, const std::function<table::Cell(const Mix&)>& cell_of) {
        sheet.add(std::move(column),
                  [&](uint32_t group) { return rows[group].mix ? cell_of(*rows[group].mix) : table::Cell{}; });
    };
    add({"vector_share", "vector", table::Unit::share},
        [](const Mix& mix) { return table::or_missing(mix.vector_share); });
    add({"vector_bits", "", table::Unit::integer},
        [&](const Mix& mix) { return table::or_missing(analysis::width_of(mix.vector_bits, run)); });
    add({"scalable"}, [](const Mix& mix) { return mix.vector_bits == profile::kScalableBits; });
    sheet.add({"cpu_vector_bits", "", table::Unit::integer}, [&](uint32_t) { return table::or_missing(cpu_bits); });
    add({"", "bits"}, [&](const Mix& mix) -> std::string {
        const std::optional<uint32_t> bits = analysis::width_of(mix.vector_bits, run);
        if (!bits) return "SVE";
        if (*bits == 0) return "scalar";
        return cpu_bits ? fmt::format("{}/{}", *bits, *cpu_bits) : std::to_string(*bits);
    });
    add({"float_instructions", "", table::Unit::count},
        [](const Mix& mix) { return int64_t{mix.counts.scalar_float} + mix.counts.vector_float; });
    for (const auto& [key, member] : {std::pair{"instructions", &profile::Mix::instructions},
                                      {"divisions", &profile::Mix::divisions},
                                      {"square_roots", &profile::Mix::square_roots},
                                      {"gathers", &profile::Mix::gathers},
                                      {"calls", &profile::Mix::calls},
                                      {"spills", &profile::Mix::spills}})
        add({key, "", table::Unit::count}, [count = member](const Mix& mix) { return int64_t{mix.counts.*count}; });
    add({"", "holds", table::Unit::text, "", Dispensable::derived_metric - 1},
        [](const Mix& mix) { return contents_of(mix.counts); });
    sheet.add_footnote(
        fmt::format("vector: the share of the floating-point instructions that ran. bits: their width{}.",
                    cpu_bits ? ", and the CPU's widest" : ""));
}

}  // namespace

View loop_view(const Subject& shown) {
    // A stripped library's loops have rows of their own. With --own, a library's time goes to the loop that calls it.
    const analysis::Selection selection =
        shown.selection.filters().own ? shown.selection : shown.selection.as_recorded();
    const Subject subject{selection, shown.summary, shown.derived, shown.abridged};
    const profile::Profile& profile = selection.profile();
    const std::vector<analysis::LoopOfNode> loops = analysis::loops_of_nodes(profile);
    const analysis::Grouping grouping =
        analysis::group_nodes(profile, profile.functions.size(), [&](profile::NodeId node) {
            return loops[node].code != nullptr ? selection.function_of(loops[node].node) : analysis::Grouping::kNone;
        });
    const auto sums = analysis::all_sums(selection, grouping, analysis::Stacks::as_recorded);
    const std::vector<LoopRow> rows = loop_rows(selection, loops);

    Sheet sheet(subject, ranked_groups(selection, sums));
    const auto function = [&](uint32_t group) -> auto& { return profile.functions[group]; };
    const auto path = [&](uint32_t group) {
        return function(group).file ? profile.files[*function(group).file].path : "";
    };
    const auto module = [&](uint32_t group) { return text_or_missing(profile.modules[function(group).module].name); };
    sheet.add({"name"}, [&](uint32_t group) { return function(group).name; });
    sheet.add({"function"}, [&](uint32_t group) { return std::string(rows[group].where.owner); });
    sheet.add({"module"}, module);
    sheet.add({"file"}, [&](uint32_t group) { return text_or_missing(path(group)); });
    sheet.add({"line", "", table::Unit::integer}, [&](uint32_t group) {
        return function(group).line != 0 ? int64_t{function(group).line} : table::Cell{};
    });
    sheet.add({"address"}, [&](uint32_t group) {
        return fmt::format("{:#x}", rows[group].where.code->loops[rows[group].where.loop].address);
    });
    add_times(sheet, sums, Lead::self);
    // An outer loop is worth its row for its total.
    sheet.set_leading_rows(sheet.groups().size());
    add_mix_columns(sheet, rows);
    add_spreads(sheet, subject, grouping);
    add_events(sheet, sums, Lead::self);
    sheet.add({"depth", "depth", table::Unit::integer, "", Dispensable::spread},
              [&](uint32_t group) { return int64_t{rows[group].where.depth}; });
    sheet.add({"", "loop", table::Unit::symbol}, [&](uint32_t group) { return function(group).name; });
    sheet.add({"", "in", table::Unit::text, "", Dispensable::context}, [&](uint32_t group) {
        return path(group).empty() ? module(group) : path(group).substr(path(group).rfind('/') + 1);
    });

    const analysis::Sums& ranking = ranking_sums(selection, sums);
    double outside = ranking.selected.value;
    for (const analysis::Tally& self : ranking.self) outside -= self.value;
    if (outside > 0.01 * ranking.selected.value) {
        sheet.add_footnote(analysis::percent_label(outside / ranking.selected.value) +
                           " is in no loop's own instructions. A loop's total includes what it calls.");
    }
    return std::move(sheet).finish();
}

}  // namespace strobo::views

// Views with a row for each function, module, line or kind of code.

#include <fmt/core.h>
#include <algorithm>
#include <filesystem>
#include <map>

#include "offline/analysis/inlining.h"
#include "offline/analysis/lookup.h"
#include "offline/views/event_columns.h"
#include "offline/views/function_columns.h"
#include "offline/views/spread_columns.h"
#include "offline/views/time_columns.h"

namespace strobo::views {
namespace {

using analysis::Grouping;
using analysis::Stacks;
using profile::NodeId;

void add_costs(Sheet& sheet, const Subject& subject, const Grouping& grouping, std::span<const analysis::Sums> sums) {
    add_times(sheet, sums, Lead::self);
    add_spreads(sheet, subject, grouping);
    add_events(sheet, sums, Lead::self);
}

/// By function: the time in the MPI calls that it makes itself.
std::vector<double> seconds_in_mpi(const Subject& subject) {
    std::vector<double> seconds(subject.selection.profile().functions.size());
    for (const analysis::MpiCall& call : subject.summary.mpi_calls) {
        if (call.caller) seconds[*call.caller] += call.seconds.value;
    }
    return seconds;
}

/// `costs` are those without a line, by module. Advice to build with -g is only for modules that were not.
void explain_missing_lines(Sheet& sheet, const profile::Profile& profile,
                           const std::map<profile::ModuleId, double>& costs, double total) {
    double unexplained = 0;
    for (const auto& [module, cost] : costs) {
        const std::string warning = analysis::warning_about_names(profile, profile.modules[module]);
        if (warning.empty()) {
            unexplained += cost;
        } else if (cost > 0) {
            sheet.add_footnote("? " + warning);
        }
    }
    if (unexplained > total / 2) {
        sheet.add_footnote("? No source lines here. Build with -g, or install the debug symbols.");
    }
}

}  // namespace

View function_view(const Subject& subject) {
    const Grouping grouping = analysis::by_function(subject.selection);
    const auto sums = analysis::all_sums(subject.selection, grouping, Stacks::as_recorded);
    Sheet sheet(subject, ranked_groups(subject.selection, sums));
    const FunctionColumns functions(subject, [](uint32_t group) { return group; });
    functions.add_before_figures(sheet);
    add_costs(sheet, subject, grouping, sums);
    const std::vector<double> in_mpi = seconds_in_mpi(subject);
    sheet.add({"mpi_seconds", subject.summary.mpi_calls.empty() ? "" : "MPI s", table::Unit::seconds, "",
               Dispensable::detail},
              [&](uint32_t function) { return in_mpi[function]; });
    if (!subject.summary.mpi_calls.empty()) sheet.mark_telling();
    functions.add_after_figures(sheet, {subject.selection, {&grouping}, Stacks::as_recorded});
    return std::move(sheet).finish();
}

View module_view(const Subject& subject) {
    const profile::Profile& profile = subject.selection.profile();
    const Grouping grouping = analysis::group_nodes(profile, profile.modules.size(),
                                                    [&](NodeId node) { return profile.function_at(node).module; });
    const auto sums = analysis::all_sums(subject.selection, grouping, Stacks::as_recorded);
    Sheet sheet(subject, ranked_groups(subject.selection, sums));
    const auto name = [&](uint32_t id) {
        return profile.modules[id].name.empty() ? "[no module]" : profile.modules[id].name;
    };
    sheet.add({"name"}, name);
    sheet.add({"module"}, [&](uint32_t id) { return text_or_missing(profile.modules[id].name); });
    sheet.add({"path"}, [&](uint32_t id) { return text_or_missing(profile.modules[id].path); });
    sheet.add({"build_id"}, [&](uint32_t id) { return text_or_missing(profile.modules[id].build_id); });
    add_costs(sheet, subject, grouping, sums);
    KindColumns(subject.selection, {&grouping}, Stacks::as_recorded).add(sheet, [&](uint32_t id) {
        return profile.modules[id].kind;
    });
    sheet.add({"", "module"}, name);
    return std::move(sheet).finish();
}

View kind_view(const Subject& shown) {
    const analysis::Selection selection = shown.selection.as_recorded();
    const Subject subject{selection, shown.summary, shown.derived, shown.abridged};
    const Grouping grouping = analysis::by_kind(selection);
    auto sums = analysis::all_sums(selection, grouping, Stacks::estimated);
    // Every stack begins in libc and passes through the user's code, so totals with callees would say nothing.
    for (analysis::Sums& one : sums) one.take_self_as_total();
    Sheet sheet(subject, ranked_groups(selection, sums));
    const auto name = [](uint32_t kind) { return profile::kCodeKindNames.at(kind); };
    sheet.add({"name"}, name);
    add_costs(sheet, subject, grouping, sums);
    sheet.add({"", "kind"}, name);
    return std::move(sheet).finish();
}

View line_view(const Subject& subject) {
    const profile::Profile& profile = subject.selection.profile();
    // A line is one row, whether its function ran on its own or inlined.
    std::vector<const profile::Frame*> lines;
    std::map<std::tuple<profile::FunctionId, std::optional<profile::FileId>, uint32_t>, uint32_t> groups;
    const Grouping grouping = analysis::group_nodes(profile, profile.frames.size(), [&](NodeId node) {
        const profile::Frame& frame = profile.frame_at(node);
        const auto [entry, added] = groups.try_emplace({frame.function, frame.file, frame.line}, lines.size());
        if (added) lines.push_back(&frame);
        return entry->second;
    });
    const auto sums = analysis::all_sums(subject.selection, grouping, Stacks::as_recorded);
    Sheet sheet(subject, ranked_groups(subject.selection, sums));
    const std::vector<profile::FrameKind> frame_kinds = analysis::frame_kinds_by_function(profile);
    const auto path = [&](uint32_t group) {
        const profile::Frame& frame = *lines[group];
        return frame.file && frame.line > 0 ? profile.files[*frame.file].path : "";
    };
    const auto place = [&](uint32_t group) {
        if (path(group).empty()) return std::string();
        return fmt::format("{}:{}", std::filesystem::path(path(group)).filename().string(), lines[group]->line);
    };
    const auto function = [&](uint32_t group) -> auto& { return profile.functions[lines[group]->function]; };
    sheet.add({"name"}, [&](uint32_t group) { return path(group).empty() ? function(group).name : place(group); });
    sheet.add({"function"}, [&](uint32_t group) { return function(group).name; });
    sheet.add({"module"},
              [&](uint32_t group) { return text_or_missing(profile.modules[function(group).module].name); });
    sheet.add({"file"}, [&](uint32_t group) { return text_or_missing(path(group)); });
    sheet.add({"line", "", table::Unit::integer},
              [&](uint32_t group) { return path(group).empty() ? table::Cell{} : int64_t{lines[group]->line}; });
    add_costs(sheet, subject, grouping, sums);
    sheet.add({"frame"}, [&](uint32_t group) { return traits_of(frame_kinds[lines[group]->function]).name; });
    KindColumns(subject.selection, {&grouping}, Stacks::as_recorded).add(sheet, [&](uint32_t group) {
        return function(group).kind;
    });
    sheet.add({"", "line", table::Unit::symbol},
              [&](uint32_t group) { return path(group).empty() ? "?" : place(group); });
    sheet.add({"", "function", table::Unit::symbol}, [&](uint32_t group) { return function(group).name; });

    const analysis::Sums& ranking = ranking_sums(subject.selection, sums);
    std::map<profile::ModuleId, double> without_lines;
    for (uint32_t group = 0; group < lines.size(); ++group) {
        if (path(group).empty() && function(group).marker == profile::Marker::none)
            without_lines[function(group).module] += ranking.self[group].value;
    }
    explain_missing_lines(sheet, profile, without_lines, ranking.selected.value);
    return std::move(sheet).finish();
}

}  // namespace strobo::views

// The view with a row for each function that has allocated, and one for the rest of the resident peak.

#include <fmt/core.h>
#include <algorithm>
#include <stdexcept>

#include "offline/analysis/allocations.h"
#include "offline/views/function_columns.h"

namespace strobo::views {
namespace {

using analysis::Allocations;
using analysis::bytes_label;

constexpr char kUnexplainedRow[] = "[unexplained]";

std::vector<uint32_t> functions_by_bytes(const Allocations& all) {
    std::vector<uint32_t> functions = every_group(all.held.size());
    std::erase_if(functions, [&](uint32_t id) { return all.held[id].empty() && all.allocated[id].empty(); });
    std::ranges::stable_sort(functions, std::greater{},
                             [&](uint32_t id) { return std::pair(all.held[id].value, all.allocated[id].value); });
    return functions;
}

/// That of the process that held the most, or else of the largest. Missing where filters leave out some of what it
/// held.
std::optional<analysis::ProcessMemory> resident_beside(const analysis::Selection& selection, const Allocations& all) {
    std::optional<analysis::ProcessMemory> found;
    if (selection.filters_costs() || !selection.filters().threads.empty()) return found;
    for (const analysis::ProcessMemory& memory : analysis::memory_of_processes(selection)) {
        if (all.process ? memory.process == all.process : !found || memory.peak > found->peak) found = memory;
    }
    return found;
}

void explain_peak(Sheet& sheet, const Allocations& all, std::optional<analysis::ProcessMemory> resident) {
    const profile::Profile& profile = sheet.selection().profile();
    if (all.process && sheet.subject().summary.processes > 1) {
        sheet.add_footnote(
            fmt::format("The peak is that of {}, which held the most. All processes' allocations are added up.",
                        analysis::process_label(profile, *all.process)));
    }
    if (constexpr double kWorthSaying = 0.1; all.all_held.guessed > kWorthSaying * all.all_held.value) {
        sheet.add_footnote(
            fmt::format("{} is in Python's arenas, which all small objects share. PYTHONMALLOC=malloc tells whose.",
                        bytes_label(all.all_held.guessed)));
    }
    if (!resident) return;
    const std::string held = bytes_label(all.all_held.value), peak = bytes_label(resident->peak);
    sheet.add_footnote(
        interval_of_allocated(all.all_held, all.all_held).low > resident->peak
            ? fmt::format("{} was held, but only {} resident: pages take no memory until they are touched.", held, peak)
            : fmt::format("{} is the rest of {} resident: code, static data, stacks and the allocator's slack.",
                          kUnexplainedRow, peak));
}

}  // namespace

View allocation_view(const Subject& subject) {
    const analysis::Selection& selection = subject.selection;
    const profile::Profile& profile = selection.profile();
    const std::optional<Allocations> found = analysis::allocations_of(selection);
    if (!found)
        throw std::runtime_error(
            "this profile has no allocations. They take a run with --memory and no sanitizer, in which the program "
            "gets past its libraries' constructors.");
    const Allocations& all = *found;
    const auto resident = resident_beside(selection, all);
    const auto rest = static_cast<uint32_t>(profile.functions.size());
    const auto unexplained = [&](double held) { return std::max(resident->peak - held, 0.0); };
    const auto held = [&](uint32_t row) { return row == rest ? unexplained(all.all_held.value) : all.held[row].value; };
    const auto held_interval = [&](uint32_t row) {
        if (row != rest) return interval_of_held(all, row);
        const table::Interval bytes = interval_of_allocated(all.all_held, all.all_held);
        return table::Interval{unexplained(bytes.high), unexplained(bytes.low)};
    };
    const auto allocated_interval = [&](uint32_t row) {
        return interval_of_allocated(all.allocated[row], all.all_allocated);
    };

    std::vector<uint32_t> rows = functions_by_bytes(all);
    if (resident) rows.insert(std::ranges::find_if(rows, [&](uint32_t row) { return held(row) <= held(rest); }), rest);
    Sheet sheet(subject, std::move(rows));
    const bool knows_peak = all.process || resident;
    const auto add_held = [&](const table::Column& column, const auto& cell_of) {
        sheet.add(column, [&](uint32_t row) { return knows_peak ? table::Cell{cell_of(row)} : table::Cell{}; });
    };
    const auto add_for_functions = [&](const table::Column& column, const auto& cell_of) {
        sheet.add(column, [&](uint32_t row) { return row != rest ? table::Cell{cell_of(row)} : table::Cell{}; });
    };
    const auto name = [&](uint32_t row) { return row == rest ? kUnexplainedRow : profile.functions[row].name; };
    const auto module = [&](uint32_t row) {
        return text_or_missing(profile.modules[profile.functions[row].module].name);
    };
    const double whole = all.all_held.value + (resident ? held(rest) : 0);

    using table::Unit;
    sheet.add({"name"}, name);
    add_for_functions({"module"}, module);
    add_held({"peak_bytes", "at peak", Unit::bytes}, held);
    add_held({.key = "peak_interval", .interval = true}, held_interval);
    add_held({"", "±", Unit::bytes_margin, "", Dispensable::busy_event},
             [&](uint32_t row) { return analysis::margin_of(held(row), held_interval(row)); });
    add_held({"share", "share", Unit::share, "", Dispensable::context},
             [&](uint32_t row) { return share_cell(held(row), whole); });
    add_for_functions({"allocated_bytes", "allocated", Unit::bytes},
                      [&](uint32_t row) { return all.allocated[row].value; });
    sheet.mark_telling();
    add_for_functions({.key = "allocated_interval", .interval = true}, allocated_interval);
    add_for_functions({"", "±", Unit::bytes_margin, "", Dispensable::spread}, [&](uint32_t row) {
        return analysis::margin_of(all.allocated[row].value, allocated_interval(row));
    });
    sheet.add({"", "function", Unit::symbol}, name);
    add_for_functions({"", "module", Unit::text, "", Dispensable::context}, module);
    explain_peak(sheet, all, resident);
    return std::move(sheet).finish();
}

}  // namespace strobo::views

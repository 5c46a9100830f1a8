// A row for each instruction of a function.

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "offline/analysis/assembly.h"
#include "offline/analysis/lookup.h"
#include "offline/analysis/loop_frames.h"
#include "offline/table/text.h"
#include "offline/views/event_columns.h"
#include "offline/views/function_columns.h"
#include "offline/views/machine_code_views.h"
#include "offline/views/time_columns.h"

namespace strobo::views {
namespace {

struct AssemblyRow : analysis::ListedInstruction {
    const profile::FunctionCode* code = nullptr;
};

/// The code that holds the chosen functions. Of one that is inlined, only the stretch from its first instruction to its
/// last is wanted.
std::vector<AssemblyRow> instructions_of(const profile::Profile& profile, const profile::CodeIndex& index,
                                         const std::vector<bool>& chosen) {
    struct Wanted {
        bool whole = false;
        std::set<uint64_t> addresses;
        std::set<std::string_view> names;
    };
    std::map<const profile::FunctionCode*, Wanted> holders;
    for (const profile::Frame& frame : profile.frames) {
        const profile::Function& function = profile.functions[frame.function];
        const profile::FunctionCode* code = chosen[frame.function] ? index.at(function.module, frame.address) : nullptr;
        if (code == nullptr) continue;
        Wanted& wanted = holders[code];
        wanted.whole = wanted.whole || !frame.inlined();
        wanted.addresses.insert(frame.address);
        wanted.names.insert(function.name);
    }
    std::vector<AssemblyRow> rows;
    for (const auto& [code, wanted] : holders) {
        std::vector<analysis::ListedInstruction> listing = analysis::assembly_of(*code);
        const auto belongs = [&in = *code, &of = wanted](const analysis::ListedInstruction& one) {
            return of.whole || of.names.contains(in.texts[one.source.inlined]) ||
                   of.addresses.lower_bound(one.address) != of.addresses.lower_bound(one.end);
        };
        listing.erase(std::find_if(listing.rbegin(), listing.rend(), belongs).base(), listing.end());
        listing.erase(listing.begin(), std::ranges::find_if(listing, belongs));
        for (analysis::ListedInstruction& one : listing) rows.push_back({std::move(one), code});
    }
    return rows;
}

[[noreturn]] void refuse_assembly(const profile::Profile& profile, const profile::CodeIndex& index,
                                  const std::string& name, const std::vector<bool>& chosen) {
    std::string reason = profile.has_addresses && profile.machine_code
                             ? "Its code, or where that ends, is not known."
                             : "This archive has no machine code. Pack its directory again.";
    for (const profile::Frame& frame : profile.frames) {
        if (!chosen[frame.function]) continue;
        const profile::ModuleId module = profile.functions[frame.function].module;
        if (const profile::FunctionCode* code = index.at(module, frame.address)) {
            reason = code->problem.empty() ? "All its samples are in what it calls, which --callees lists."
                                           : fmt::format("That is because {}.", code->problem);
        } else if (std::string warning = analysis::warning_about_names(profile, profile.modules[module]);
                   !warning.empty()) {
            reason = std::move(warning);
        }
    }
    throw std::runtime_error(table::printable(fmt::format("'{}' has no instructions to show. {}", name, reason)));
}

analysis::Grouping by_instruction(const profile::Profile& profile, const profile::CodeIndex& index,
                                  const std::vector<AssemblyRow>& rows) {
    std::map<std::pair<const profile::FunctionCode*, uint64_t>, uint32_t> by_end;
    for (uint32_t row = 0; row < rows.size(); ++row) by_end[{rows[row].code, rows[row].end}] = row;
    return analysis::group_nodes(profile, rows.size(), [&](profile::NodeId node) {
        const uint64_t address = profile.frame_at(node).address;
        const profile::FunctionCode* code = index.at(profile.function_at(node).module, address);
        const auto found = by_end.upper_bound({code, address});
        const bool is_listed =
            found != by_end.end() && found->first.first == code && rows[found->second].address <= address;
        return is_listed ? found->second : analysis::Grouping::kNone;
    });
}

std::string short_place(const std::string& path, uint32_t line) {
    return line == 0 ? "" : fmt::format("{}:{}", path.substr(path.rfind('/') + 1), line);
}

void add_source_columns(Sheet& sheet, const std::vector<AssemblyRow>& rows) {
    const auto text = [&](uint32_t row, uint32_t profile::LineRun::*member) -> auto& {
        return rows[row].code->texts[rows[row].source.*member];
    };
    const auto number = [](uint32_t line) { return line != 0 ? int64_t{line} : table::Cell{}; };
    const auto loop = [&](uint32_t row) {
        if (rows[row].loops.empty()) return std::string();
        const profile::FunctionCode& code = *rows[row].code;
        const uint32_t id = rows[row].loops.back();
        return analysis::loop_owner(code.loops[id], code.name) + analysis::loop_suffix(code, id);
    };
    using profile::LineRun;
    sheet.add({"instruction"}, [&](uint32_t row) { return rows[row].text; });
    sheet.add({"file"}, [&](uint32_t row) { return text_or_missing(text(row, &LineRun::file)); });
    sheet.add({"line", "", table::Unit::integer}, [&](uint32_t row) { return number(rows[row].source.line); });
    sheet.add({"inlined_function"}, [&](uint32_t row) { return text_or_missing(text(row, &LineRun::inlined)); });
    sheet.add({"inlined_file"}, [&](uint32_t row) { return text_or_missing(text(row, &LineRun::inlined_file)); });
    sheet.add({"inlined_line", "", table::Unit::integer},
              [&](uint32_t row) { return number(rows[row].source.inlined_line); });
    sheet.add({"loop"}, [&](uint32_t row) { return text_or_missing(loop(row)); });
    sheet.add({"depth", "", table::Unit::integer},
              [&](uint32_t row) { return static_cast<int64_t>(rows[row].loops.size()); });

    const auto any = [&](const auto& test) { return std::ranges::any_of(rows, test); };
    sheet.add({"", "address"}, [&](uint32_t row) { return fmt::format("{:#x}", rows[row].address); });
    sheet.add({"", shown_if(any([](auto& one) { return one.source.line != 0; }), "line")},
              [&](uint32_t row) { return short_place(text(row, &LineRun::file), rows[row].source.line); });
    sheet.add(
        {"", shown_if(any([](auto& one) { return one.source.inlined_line != 0; }), "inlined"), table::Unit::text, "",
         Dispensable::derived_metric},
        [&](uint32_t row) { return short_place(text(row, &LineRun::inlined_file), rows[row].source.inlined_line); });
    // A bar for each loop around the instruction, and then the innermost one's line or offset.
    sheet.add({"", shown_if(any([](auto& one) { return !one.loops.empty(); }), "loop")}, [&](uint32_t row) {
        const std::vector<uint32_t>& loops = rows[row].loops;
        return loops.empty()
                   ? ""
                   : std::string(loops.size(), '|') + " " + analysis::loop_suffix(*rows[row].code, loops.back());
    });
    sheet.add({"", "instruction", table::Unit::code}, [&](uint32_t row) { return rows[row].text; });
}

}  // namespace

View assembly_view(const Subject& shown, const std::string& function) {
    const analysis::Selection selection = shown.selection.as_recorded();
    const Subject subject{selection, shown.summary, shown.derived, shown.abridged};
    const profile::Profile& profile = selection.profile();
    const profile::CodeIndex index(profile);
    const std::vector<bool> chosen = analysis::functions_with_regions_named(profile, function);
    const std::vector<AssemblyRow> rows = instructions_of(profile, index, chosen);
    if (rows.empty()) refuse_assembly(profile, index, function, chosen);
    const auto sums =
        analysis::all_sums(selection, by_instruction(profile, index, rows), analysis::Stacks::as_recorded);

    Sheet sheet(subject, every_group(rows.size()));
    sheet.add({"name"}, [&](uint32_t row) {
        const profile::FunctionCode& code = *rows[row].code;
        return fmt::format("{}{:+#x}", code.name, static_cast<int64_t>(rows[row].address - code.parts.front().start));
    });
    sheet.add({"function"}, [&](uint32_t row) { return rows[row].code->name; });
    sheet.add({"address"}, [&](uint32_t row) { return fmt::format("{:#x}", rows[row].address); });
    add_times(sheet, sums, Lead::self);
    const analysis::Sums& ranking = ranking_sums(selection, sums);
    double listed = 0;
    for (const analysis::Tally& self : ranking.self) listed += self.value;
    sheet.add({"listing_share", "here", table::Unit::share},
              [&](uint32_t row) { return share_cell(ranking.self[row].value, listed); });
    add_events(sheet, sums, Lead::self);
    add_source_columns(sheet, rows);
    sheet.add_footnote(std::string("here: the share of this listing. ") + analysis::kSkidNote);
    for (size_t row = 0; row < rows.size(); ++row) {
        const profile::FunctionCode& code = *rows[row].code;
        if (row > 0 && rows[row - 1].code == &code) continue;
        sheet.add_footnote(fmt::format("From {:#x}: {} in {}{}.", rows[row].address,
                                       table::without_template_arguments(code.name), code.module_path,
                                       code.problem.empty() ? "" : ". It is shown without loops: " + code.problem));
    }
    View view = std::move(sheet).finish(View::Keep::all);
    // Zeros would bury the few instructions that matter.
    for (uint32_t row = 0; subject.abridged && row < rows.size(); ++row) {
        for (size_t column = 0; !has_costs(sums, row) && column < view.table.columns.size(); ++column) {
            if (!table::holds_words(view.table.columns[column].unit)) view.table.rows[row][column] = {};
        }
    }
    return view;
}

}  // namespace strobo::views

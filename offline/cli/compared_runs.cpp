#include "offline/cli/compared_runs.h"

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <map>

#include "offline/query/query.h"
#include "offline/table/text.h"

namespace strobo::cli {

std::vector<diff::RunCosts> costs_of_runs(const std::vector<std::string>& paths, const ViewOptions& options) {
    std::vector<diff::RunCosts> runs;
    std::map<std::pair<int64_t, std::string>, std::string> seen;
    analysis::Filters filters = options.filters;
    if (options.request.by == "loop") filters.loops = true;
    for (const std::string& path : paths) {
        const analysis::Selection selection = query::select(
            path, filters, {.progress = true, .needs = {.time = read::Needs::Time::totals}}, table::printable(path));
        const profile::Run& run = selection.profile().run;
        // Copies of one run would pass for runs without any noise between them.
        if (const auto [first, added] = seen.try_emplace({run.start_time, run.name}, path); !added) {
            throw std::runtime_error(table::printable(
                fmt::format("'{}' is the same run as '{}'. Name each run once.", path, first->second)));
        }
        try {
            runs.push_back(diff::costs_of(selection, path, options.request.by));
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(fmt::format("{}: {}", table::printable(path), error.what()));
        }
        if (!run.other_runs.empty()) runs.back().label += "/" + run.name;
    }
    return runs;
}

void declare_grouping(CLI::App& command, ViewOptions& options) {
    command.add_option("--by", options.request.by, "What a row stands for (default: function)")
        ->transform(CLI::IsMember(diff::groupings(), CLI::ignore_case))
        ->type_name("VIEW");
}

}  // namespace strobo::cli

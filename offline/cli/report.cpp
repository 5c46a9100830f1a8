#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "offline/cli/command.h"
#include "offline/cli/view_options.h"
#include "offline/export/exports.h"
#include "offline/query/query.h"
#include "offline/stored_report/stored_report.h"
#include "offline/table/text.h"
#include "offline/views/report.h"

namespace strobo::cli {
namespace {

struct ReportOptions : ViewOptions {
    std::string profile;
};

/// What `strobo run` wrote last without -o.
std::string newest_profile_here() {
    std::optional<std::filesystem::directory_entry> newest;
    for (const auto& entry : std::filesystem::directory_iterator(".")) {
        std::error_code ignored;
        if (!entry.path().filename().string().starts_with("strobo-") || !entry.is_directory(ignored)) continue;
        if (!newest || entry.last_write_time() > newest->last_write_time()) newest = entry;
    }
    if (!newest) {
        throw std::runtime_error(
            "no profile was named, and there is no strobo-* directory here. Try 'strobo report DIR'.");
    }
    fmt::print(stderr, "strobo: reporting {}\n", table::printable(newest->path().filename().string()));
    return newest->path();
}

/// The flat views suit any profile, and these only one that has their amounts.
std::vector<std::string> choices_of_by() {
    std::vector<std::string> names = views::flat_views();
    names.insert(names.end(), {"file", "allocation"});
    return names;
}

int print_report(ReportOptions options) {
    const views::Request& request = options.request;
    options.filters.by_line = request.by == "line" || request.by == "source";
    options.filters.all_amounts = !request.metrics.empty();
    if (request.by == "loop") options.filters.loops = true;
    const auto* exporter = std::ranges::find(exports::kFormats, request.format, &exports::Format::name);
    const bool exporting = exporter != exports::kFormats.end();
    if (exporting && exporter->binary && table::style_for(options.output).width > 0) {
        throw std::runtime_error(fmt::format("{} is a binary format. Name a file with -o.", request.format));
    }
    const bool shapes_a_table = request.by != "function" || !request.sort.empty() || !request.metrics.empty() ||
                                request.limit || request.least_percent;
    if (exporting && shapes_a_table) {
        throw std::runtime_error(fmt::format(
            "{} holds whole stacks, not a table, so it takes no view, --sort, --limit, --metric or --min-share.",
            request.format));
    }
    if (request.least_percent && (request.by != "tree" || std::isnan(*request.least_percent))) {
        throw std::runtime_error("--min-share takes a percentage, and goes with --tree. --limit shortens other views.");
    }
    const std::string path = options.profile.empty() ? newest_profile_here() : options.profile;
    if (const auto stored = stored_report::find(path, options.filters, request, options.style())) {
        options.print(*stored);
        return 0;
    }
    using Time = read::Needs::Time;
    const read::Options reading{
        .lines = exporting ? exporter->lines : request.needs_lines() || request.by == "assembly",
        .progress = true,
        .addresses = request.by == "assembly",
        .needs = {.time = exporting && exporter->timeline ? Time::coarse : Time::totals, .slices_if_small = !exporting},
        .machine_code = exporting && exporter->machine_code,
        .addresses_if_small = exporting && exporter->machine_code};
    const analysis::Selection selection = query::select(path, options.filters, reading);
    if (exporting) {
        selection.require_places(selection.metric());
        std::ostringstream out;
        exporter->write(selection, {path, request.keep_libraries}, out);
        options.print({std::move(out).str(), views::warnings_of(selection)});
    } else {
        options.print(views::report(selection, request, options.style()));
    }
    return 0;
}

void add_view_choices(CLI::App& command, views::Request& request) {
    CLI::App* choices = command.add_option_group("Views")->require_option(0, 1);
    choices->add_option("--by", request.by, "What a row stands for (default: function)")
        ->transform(CLI::IsMember(choices_of_by(), CLI::ignore_case))
        ->type_name("VIEW");
    choices->add_flag_callback(
        "--tree", [&request] { request.by = "tree"; }, "The call tree, from the top down");
    const auto of_function = [&](const char* names, const char* by, const char* description) {
        const auto choose = [&request, by](const std::string& function) {
            request.by = by, request.function = function;
        };
        choices->add_option_function<std::string>(names, choose, description)->type_name("FUNCTION");
    };
    of_function("--callers,--callees", "calls", "The callers and callees of a function");
    of_function("--source", "source", "A function's source, with the costs of each line");
    of_function("--assembly", "assembly", "A function's instructions, with their costs, lines and loops");
}

Action define_report(CLI::App& command) {
    auto options = std::make_shared<ReportOptions>();
    views::Request& request = options->request;
    std::vector<std::string> formats = {"text", "json", "csv", "markdown"};
    for (const exports::Format& format : exports::kFormats) formats.emplace_back(format.name);

    command.add_option("PROFILE", options->profile, "A directory or an archive (default: the newest strobo-* here)");
    add_view_choices(command, request);
    options->declare(command, formats);
    command.add_option("--metric", request.metrics, "Add a column, such as 'faults_a_second=page-faults/seconds'")
        ->type_name("NAME=EXPRESSION")
        ->group("Output")
        ->allow_extra_args(false);
    command
        .add_option("--min-share", request.least_percent, "Leave out a tree's smaller branches (default: 0.5 as text)")
        ->type_name("PERCENT")
        ->group("Output")
        ->check(CLI::Range(0.0, 100.0).description(""));
    command.add_flag("--over-threads", options->filters.over_threads, "Show imbalance among threads instead of ranks")
        ->group("Output");
    command.add_flag("--no-own", request.keep_libraries, "List library functions even where they hide your own")
        ->group("Output")
        ->excludes("--own");
    return [options] { return print_report(*options); };
}

const Command report_command("report", "Show where a profiled run spent its time", define_report);

}  // namespace
}  // namespace strobo::cli

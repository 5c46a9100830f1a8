#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <filesystem>
#include <sstream>

#include "offline/cli/command.h"
#include "offline/cli/filter_options.h"
#include "offline/export/exports.h"
#include "offline/read/load.h"
#include "offline/table/text.h"
#include "offline/views/report.h"

namespace strobo::cli {
namespace {

struct ReportOptions {
    std::string profile, output;
    analysis::Filters filters;
    views::Request request;
    bool full_names = false;
    size_t width = 0;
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

int print_report(const ReportOptions& options) {
    const views::Request& request = options.request;
    const auto* exporter = std::ranges::find(exports::kFormats, request.format, &exports::Format::name);
    const bool exporting = exporter != exports::kFormats.end();
    table::Style style = table::style_for(options.output);
    if (exporting && exporter->binary && style.width > 0) {
        throw std::runtime_error(fmt::format("{} is a binary format. Name a file with -o.", request.format));
    }
    if (exporting && request.by != "function") {
        throw std::runtime_error(fmt::format(
            "{} holds whole stacks, not a view of them. Leave out the view, or use another format.", request.format));
    }
    style.full_names = options.full_names;
    if (options.width > 0) style.width = options.width;

    const read::Options reading{.lines = exporting ? exporter->lines : request.needs_lines(), .progress = true};
    const analysis::Selection selection(
        read::load(options.profile.empty() ? newest_profile_here() : options.profile, reading), options.filters);
    views::Report report;
    if (exporting) {
        std::ostringstream out;
        exporter->write(selection, out);
        report = {std::move(out).str(), views::warnings_of(selection)};
    } else {
        report = views::report(selection, request, style);
    }
    for (const std::string& warning : report.warnings) fmt::print(stderr, "strobo: {}\n", warning);
    table::write_output(options.output, report.text);
    return 0;
}

void add_view_options(CLI::App& command, views::Request& request) {
    const auto of_function = [&](const char* names, const char* by, const char* description) {
        const auto choose = [&request, by](const std::string& function) {
            request.by = by, request.function = function;
        };
        return command.add_option_function<std::string>(names, choose, description)->type_name("FUNCTION");
    };
    const std::array choices = {
        command.add_option("--by", request.by, "What a row stands for (default: function)")
            ->transform(CLI::IsMember(views::flat_views(), CLI::ignore_case))
            ->type_name(""),
        command.add_flag_callback(
            "--tree", [&request] { request.by = "tree"; }, "The call tree, from the top down"),
        of_function("--callers,--callees", "calls", "The callers and callees of a function"),
        of_function("--source", "source", "A function's source, with the costs of each line"),
    };
    for (CLI::Option* choice : choices) {
        choice->group("Views");
        for (CLI::Option* other : choices) {
            if (other != choice) choice->excludes(other);
        }
    }
}

Action define_report(CLI::App& command) {
    auto options = std::make_shared<ReportOptions>();
    views::Request& request = options->request;
    std::vector<std::string> formats = {"text", "json", "csv", "markdown"};
    for (const exports::Format& format : exports::kFormats) formats.emplace_back(format.name);

    command.add_option("PROFILE", options->profile, "A directory or an archive (default: the newest strobo-* here)");
    add_view_options(command, request);
    add_filter_options(command, options->filters);
    const auto add = [&](const char* name, auto& value, const char* type, const char* description) {
        return command.add_option(name, value, description)->type_name(type)->group("Output");
    };
    add("--format", request.format, "", "The output's format (default: text)")
        ->transform(CLI::IsMember(formats, CLI::ignore_case));
    add("-o,--output", options->output, "FILE", "Write to this file instead of stdout");
    add("--sort", request.sort, "COLUMN", "Sort by this column, named by its heading or its key");
    add("--metric", request.metrics, "NAME=EXPRESSION", "Add a column, such as 'faults/s=page-faults/seconds'")
        ->allow_extra_args(false);
    add("-n,--limit", request.limit, "ROWS", "The most rows, or 0 for all (default: 20 as text, and otherwise all)")
        ->check(CLI::Range(0, INT_MAX).description(""));
    add("--min-share", request.least_percent, "PERCENT", "Leave out a tree's smaller branches (default: 0.5 as text)")
        ->check(CLI::Range(0.0, 100.0).description(""));
    add("--width", options->width, "COLUMNS", "Fit text to this width instead of the terminal's")
        ->check(CLI::Range(20, 10000).description(""));
    command.add_flag("--full-names", options->full_names, "Keep template arguments in text")->group("Output");
    command.add_flag("--over-threads", options->filters.over_threads, "Show imbalance among threads instead of ranks")
        ->group("Output");
    return [options] { return print_report(*options); };
}

const Command report_command("report", "Show where a profiled run spent its time", define_report);

}  // namespace
}  // namespace strobo::cli

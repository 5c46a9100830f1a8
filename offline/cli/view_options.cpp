#include "offline/cli/view_options.h"

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <climits>

namespace strobo::cli {
namespace {

void add_filter_options(CLI::App& command, analysis::Filters& filters) {
    const auto add = [&](const char* name, std::string& value, const char* type, const char* description) {
        return command.add_option(name, value, description)->type_name(type)->group("Selecting");
    };
    add("--step", filters.step, "N", "Only this launch of ranks, as --by step numbers them");
    add("--rank,--ranks", filters.ranks, "LIST", "Only these ranks, such as 0-3,100");
    add("--thread,--threads", filters.threads, "LIST", "Only these threads: OpenMP numbers, ids, names or 'main'");
    add("--function", filters.function, "NAME", "Only stacks that pass through this function");
    add("--module", filters.module, "NAME", "Only code in this program or library");
    add("--region", filters.region, "NAME", "Only this region of the program, with those inside it");
    add("--activity", filters.activities, "LIST", "Only these activities, such as mpi,io, or 'waiting'");
    add("--time", filters.time_range, "FROM:TO", "Only these seconds of the run, such as 2.5:10 or 3:");
    add("-e,--event", filters.event, "NAME", "Rank by this event instead of time");
    add("--clock", filters.clock, "CLOCK", "Count time on the CPU, or off it too (default: as the run did)")
        ->transform(CLI::IsMember({"cpu", "wall"}, CLI::ignore_case));
    command.add_flag("--deltas", filters.deltas, "Give counts that have no overflows to the next timer sample's code")
        ->group("Selecting");
    command.add_flag("--launchers", filters.launchers, "Include mpirun and its like")->group("Selecting");
    command.add_flag("--no-inline", filters.fold_inlined, "Charge inlined code to the function that holds it")
        ->group("Selecting");
    command.add_flag("--own", filters.own, "Charge libraries and system headers to your nearest function and line")
        ->group("Selecting");
    command.add_flag("--native", filters.native, "Show the interpreter's own functions among Python's")
        ->group("Selecting");
    command.add_flag("--loops", filters.loops, "Show loops as frames, which --function can name")->group("Selecting");
    command.add_flag("--offsets", filters.offsets, "Keep a stripped library's unnamed functions as rows of their own")
        ->group("Selecting");
}

}  // namespace

void ViewOptions::declare(CLI::App& command, const std::vector<std::string>& formats) {
    add_filter_options(command, filters);
    const auto add = [&](const char* name, auto& value, const char* type, const char* description) {
        return command.add_option(name, value, description)->type_name(type)->group("Output");
    };
    add("--format", request.format, "FORMAT", "The output's format (default: text)")
        ->transform(CLI::IsMember(formats, CLI::ignore_case));
    add("-o,--output", output, "FILE", "Write to this file instead of stdout");
    add("--sort", request.sort, "COLUMN", "Sort by this column, named by its heading or its key");
    add("-n,--limit", request.limit, "ROWS",
        "The most rows, or 0 for all (default: a screenful as text, and otherwise all)")
        ->check(CLI::Range(0, INT_MAX).description(""));
    add("--width", width, "COLUMNS", "Fit text to this width instead of the terminal's")
        ->check(CLI::Range(20, 10000).description(""));
    command.add_flag("--full-names", full_names, "Keep template arguments in text")->group("Output");
}

table::Style ViewOptions::style() const {
    table::Style style = table::style_for(output);
    style.full_names = full_names;
    if (width > 0) style.width = width;
    return style;
}

void ViewOptions::print(const views::Report& report) const {
    for (const std::string& warning : report.warnings) fmt::print(stderr, "strobo: {}\n", warning);
    table::write_output(output, report.text);
}

}  // namespace strobo::cli

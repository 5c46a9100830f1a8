#pragma once

#include <CLI/CLI.hpp>

#include "offline/analysis/selection.h"

namespace strobo::cli {

/// The options that `report` and `diff` share.
inline void add_filter_options(CLI::App& command, analysis::Filters& filters) {
    const auto add = [&](const char* name, std::string& value, const char* type, const char* description) {
        return command.add_option(name, value, description)->type_name(type)->group("Selecting");
    };
    add("--rank,--ranks", filters.ranks, "LIST", "Only these ranks, such as 0-3,100");
    add("--thread,--threads", filters.threads, "LIST", "Only these threads: OpenMP numbers, ids, names or 'main'");
    add("--function", filters.function, "NAME", "Only stacks that pass through this function");
    add("--module", filters.module, "NAME", "Only code in this program or library");
    add("--region", filters.region, "NAME", "Only this region of the program, with those inside it");
    add("--time", filters.time_range, "FROM:TO", "Only these seconds of the run, such as 2.5:10 or 3:");
    add("-e,--event", filters.event, "NAME", "Rank by this event instead of time");
    add("--clock", filters.clock, "", "Count time on the CPU, or off it too (default: as the run did)")
        ->transform(CLI::IsMember({"cpu", "wall"}, CLI::ignore_case));
    command.add_flag("--launchers", filters.launchers, "Include mpirun and its like")->group("Selecting");
    command.add_flag("--no-inline", filters.fold_inlined, "Charge inlined code to the function that holds it")
        ->group("Selecting");
}

}  // namespace strobo::cli

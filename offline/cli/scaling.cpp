#include <CLI/CLI.hpp>

#include "offline/cli/command.h"
#include "offline/cli/compared_runs.h"
#include "offline/scaling/presentation.h"

namespace strobo::cli {
namespace {

struct ScalingOptions {
    std::vector<std::string> profiles;
    ViewOptions view;
    bool per_rank = false;
};

int print_scaling(const ScalingOptions& options) {
    if (options.profiles.size() < 2) {
        throw std::runtime_error(
            "name two or more runs on different numbers of ranks or threads: 'strobo scaling RUN1 RUN2 RUN4'.");
    }
    if (!options.view.filters.event.empty())
        throw std::runtime_error("scaling is about time, so it takes no --event. 'strobo diff' compares events.");
    const scaling::Study study = scaling::study_of(costs_of_runs(options.profiles, options.view), options.per_rank);
    options.view.print(scaling::present(study, options.view.request, options.view.style()));
    return 0;
}

Action define_scaling(CLI::App& command) {
    auto options = std::make_shared<ScalingOptions>();
    command.add_option("PROFILES", options->profiles, "Two or more directories or archives, in any order")
        ->type_name("");
    command.add_flag("--per-rank", options->per_rank, "The problem grows with the job: weak scaling");
    declare_grouping(command, options->view);
    options->view.declare(command, {"text", "json", "csv", "markdown", "html"});
    command.get_option("--event")->group("");
    command.get_option("--deltas")->group("");
    return [options] { return print_scaling(*options); };
}

const Command scaling_command("scaling", "Show speed-up and efficiency over ranks or threads, and what stops scaling",
                              define_scaling);

}  // namespace
}  // namespace strobo::cli

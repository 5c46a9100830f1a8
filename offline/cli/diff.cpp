#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <cmath>

#include "offline/cli/command.h"
#include "offline/cli/compared_runs.h"
#include "offline/diff/presentation.h"

namespace strobo::cli {
namespace {

struct DiffOptions {
    std::vector<std::string> pair, before, after;
    ViewOptions view;
    diff::Options comparing;
};

int print_diff(DiffOptions& options) {
    constexpr int kGateFailed = 1;
    const bool by_sides = options.pair.empty() && !options.before.empty() && !options.after.empty();
    if (!by_sides && (options.pair.size() != 2 || !options.before.empty() || !options.after.empty())) {
        throw std::runtime_error(
            "name two profiles, 'strobo diff BEFORE AFTER', or several a side, 'strobo diff --before A1 A2 --after B1 "
            "B2'.");
    }
    if (!by_sides) options.before = {options.pair[0]}, options.after = {options.pair[1]};
    if (std::isnan(options.comparing.fail_above_percent.value_or(0))) {
        throw std::runtime_error("--fail-above takes a percentage, such as 5.");
    }
    options.comparing.event = options.view.filters.event;
    const diff::Comparison comparison = diff::compare(costs_of_runs(options.before, options.view),
                                                      costs_of_runs(options.after, options.view), options.comparing);
    options.view.print(diff::present(comparison, options.view.request, options.view.style()));
    if (comparison.failures.empty()) return 0;
    fmt::print(stderr, "strobo: {}.\n", diff::gate_failure(comparison));
    return kGateFailed;
}

Action define_diff(CLI::App& command) {
    auto options = std::make_shared<DiffOptions>();
    command.add_option("PROFILES", options->pair, "BEFORE and AFTER: directories or archives")->type_name("");
    command.add_option("--before", options->before, "Several runs before the change")->type_name("PROFILE");
    command.add_option("--after", options->after, "Several runs after it")->type_name("PROFILE");
    command
        .add_option("--fail-above", options->comparing.fail_above_percent,
                    "Exit with 1 if a function is clearly slower by more than this")
        ->type_name("PERCENT")
        ->check(CLI::Range(0.0, 1e6).description(""))
        ->transform([](std::string text) { return text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)); });
    command.add_flag("--per-rank", options->comparing.per_rank, "Compare a rank's mean, not the sum: for weak scaling");
    declare_grouping(command, options->view);
    options->view.declare(command, {"text", "json", "csv", "markdown"});
    return [options] { return print_diff(*options); };
}

const Command diff_command("diff", "Show which functions got slower or faster between runs", define_diff);

}  // namespace
}  // namespace strobo::cli

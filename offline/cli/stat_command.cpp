#include <CLI/CLI.hpp>

#include "offline/cli/command.h"
#include "offline/stat/clocks.h"
#include "offline/stat/stat.h"

namespace strobo::cli {
namespace {

void add_source_option(CLI::App& command, stat::Sources& sources, const char* description) {
    const auto choose = [&sources](const std::string& name) {
        if (name != "auto") sources = name == "msr" ? stat::Sources::msr : stat::Sources::perf;
    };
    command.add_option_function<std::string>("--source", choose, description)
        ->transform(CLI::IsMember({"auto", "perf", "perf_event", "msr"}, CLI::ignore_case))
        ->type_name("");
}

void add_time_option(CLI::App& command, const std::string& name, std::optional<stat::Clock::duration>& time,
                     const char* description) {
    const auto parse = [&time, name](const std::string& text) { time = stat::parse_duration(text, name); };
    command.add_option_function<std::string>(name, parse, description)->type_name("SECONDS");
}

void add_split_options(CLI::App& command, std::optional<stat::Split>& split) {
    const auto flag = [&](const char* name, stat::Split value, const char* description) {
        return command.add_flag_callback(
            name, [&split, value] { split = value; }, description);
    };
    // A finer split wins over --system, as `perf stat -a --per-socket` has taught.
    flag("--system", stat::Split::system, "Count the whole node, not the program");
    const std::array splits = {
        flag("--per-socket", stat::Split::socket, "Count the node, with a row for each socket"),
        flag("--per-cpu", stat::Split::cpu, "Count the node, with a row for each logical CPU"),
        flag("--per-box", stat::Split::box, "Count the node, with a row for each uncore box of each socket"),
    };
    for (size_t index = 0; index < splits.size(); index++)
        splits.at(index)->excludes(splits.at((index + 1) % splits.size()));
}

Action define_stat(CLI::App& command) {
    auto options = std::make_shared<stat::StatOptions>();
    const auto add_events = [options](const std::vector<std::string>& lists) {
        for (const std::string& list : lists) options->events += list + ',';
    };
    command
        .add_option_function<std::vector<std::string>>(
            "-e,--events", add_events,
            "Events, @FILE, or the sets default, cache, flops, memory, energy, ipc and branch")
        ->allow_extra_args(false)
        ->type_name("EVENTS");
    command.add_option("--metric", options->metrics, "Add a metric, such as 'cpi=cycles/instructions'")
        ->allow_extra_args(false)
        ->type_name("NAME=EXPRESSION");
    add_split_options(command, options->split);
    add_time_option(command, "--interval", options->schedule.interval, "Print a series: 0.5, 100ms, 1m");
    add_time_option(command, "--duration", options->schedule.duration, "Without a program, stop after this long");
    add_source_option(command, options->sources, "With msr, program the counters' registers directly");
    command.add_option("--format", options->format, "How to print the counts (default: text)")
        ->transform(CLI::IsMember({"text", "json", "csv"}, CLI::ignore_case))
        ->type_name("");
    command.add_option("-o,--output", options->output, "Write to this file, or to stdout for '-' (default: stderr)")
        ->type_name("FILE");
    command.add_option("program", options->command, "The program and its arguments, after --")->type_name("");
    command.positionals_at_end();
    return [options] { return stat::run_stat(*options); };
}

Action define_clocks(CLI::App& command) {
    auto options = std::make_shared<stat::ClocksOptions>();
    add_time_option(command, "--interval", options->interval, "Read again and again: 0.5, 100ms, 1m");
    command
        .add_option_function<int>(
            "-n,--count", [options](int count) { options->count = count; }, "Stop after this many readings")
        ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
        ->type_name("N");
    add_source_option(command, options->sources, "With msr, read the registers' devices only");
    CLI::Option* format = command.add_option("--format", options->format, "How to print the readings (default: text)")
                              ->transform(CLI::IsMember({"text", "terse", "json", "csv"}, CLI::ignore_case))
                              ->type_name("");
    command
        .add_flag_callback(
            "--terse", [options] { options->format = "terse"; }, "One header line, and one line a reading")
        ->excludes(format);
    command.add_option("-o,--output", options->output, "Write to this file")->type_name("FILE");
    return [options] { return stat::run_clocks(*options); };
}

const Command kStatCommand("stat", "Count events exactly, for a program or for the whole node", define_stat);
const Command kClocksCommand("clocks", "Read each CPU's APERF, MPERF and TSC, frequency and busy share", define_clocks);

}  // namespace
}  // namespace strobo::cli

// `strobo run` for the help, the manual page and completion. Users reach it through offline/run/front, which is quicker
// to start.

#include <CLI/CLI.hpp>

#include "offline/cli/command.h"
#include "offline/run/launch.h"

namespace strobo::cli {
namespace {

Action define_run(CLI::App& command) {
    const auto options = std::make_shared<run::Options>();
    for (const run::OptionSpec& spec : run::kOptions) {
        const std::string names = (spec.letter != 0 ? std::string{'-', spec.letter, ','} : "") + "--" + spec.name;
        const auto set = [options, &spec](const std::string& value) { options->set(spec, value); };
        if (spec.value_name != nullptr) {
            command.add_option_function<std::string>(names, set, spec.help)->type_name(spec.value_name);
        } else {
            command.add_flag_callback(
                names, [set] { set(""); }, spec.help);
        }
    }
    command.add_option("program", options->command, "The program and its arguments, after --")->required();
    return [options] { return run::launch(*options); };
}

const Command kRun("run", "Run a program and sample it", define_run);

}  // namespace
}  // namespace strobo::cli

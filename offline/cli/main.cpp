#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <sstream>

#include "offline/cli/command.h"
#include "offline/table/text.h"

namespace strobo::cli {

std::map<std::string, const Command*>& commands() {
    static std::map<std::string, const Command*> all;
    return all;
}

Command::Command(const char* name, const char* description, Define definition) noexcept
    : summary(description), define(definition) {
    commands().emplace(name, this);
}

namespace {

constexpr int kFailureStatus = 2;

int dispatch(int argc, char** argv) {
    CLI::App app("A sampling profiler for scientific and parallel programs.", "strobo");
    app.set_version_flag("--version", "strobo " STROBO_VERSION);
    app.require_subcommand(1);
    std::map<const CLI::App*, Action> actions;
    for (const auto& [name, command] : commands()) {
        CLI::App* subcommand = app.add_subcommand(name, command->summary);
        actions[subcommand] = command->define(*subcommand);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& help) {
        return app.exit(help);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        throw std::runtime_error(fmt::format("{}. See 'strobo {}--help'.", error.what(),
                                             chosen.empty() ? "" : chosen.front()->get_name() + " "));
    }
    return actions.at(app.get_subcommands().front())();
}

/// A message can quote names from a profile.
void tell(const std::exception& error) {
    std::istringstream lines(std::string("strobo: ") + error.what());
    for (std::string line; std::getline(lines, line);) std::fprintf(stderr, "%s\n", table::printable(line).c_str());
}

}  // namespace
}  // namespace strobo::cli

int main(int argc, char** argv) {
    try {
        return strobo::cli::dispatch(argc, argv);
    } catch (const std::exception& error) {
        strobo::cli::tell(error);
        return strobo::cli::kFailureStatus;
    }
}

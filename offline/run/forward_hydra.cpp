// Hydra sends its whole environment unless it is told not to. Over that go the values of -genv, which are for every
// program wherever they stand, and then a program's own, of -env.

#include <algorithm>

#include "offline/run/environment.h"
#include "offline/run/forwarders.h"

namespace strobo::run {
namespace {

using LaunchedPrograms = std::vector<LaunchedProgram*>;

bool sets_variable(const LauncherOption& option) { return is_among(option.name(), {"genv", "env", "x"}); }

std::optional<size_t> hydra_value_count(const LauncherOption& option, std::string_view first_value) {
    const std::string_view name = option.name();
    if (name == "genv" || name == "env") return first_value.find('=') == std::string_view::npos ? 2 : 1;
    // Those whose values may be the names of programs, as in "-launcher ssh".
    if (name.starts_with("launcher") || name.starts_with("bootstrap") || name.ends_with("file") ||
        is_among(name, {"f", "host", "hosts", "rmk", "bind-to", "map-by", "demux", "gtool"})) {
        return 1;
    }
    return std::nullopt;
}

void join_values(const RankVariables& ours, LaunchedProgram& program) {
    ours.join_in_command(program.command);
    for (LauncherOption& option : program.options) {
        Words& values = option.values;
        if (!sets_variable(option) || values.empty()) continue;
        values.back() = values.size() == 1 ? ours.with_ours(values[0]) : ours.with_ours(values[0], values[1]);
    }
}

/// `scope` is "genv" or "env".
bool is_set_by(const LaunchedProgram& program, std::string_view scope, const std::string& name) {
    return std::ranges::any_of(program.options, [&](const LauncherOption& option) {
        return option.name() == scope && !option.values.empty() && VariableEntry::parse(option.values[0]).name == name;
    });
}

/// Whether the options of that scope pass the launcher's own value on. Nothing if they don't say.
std::optional<bool> is_passed_by(const LaunchedProgram& program, const std::string& scope, const std::string& name) {
    for (const LauncherOption& option : program.options) {
        const Words listed = fields_of(joined(option.values, ","), ",");
        const bool is_listed = std::ranges::find(listed, name) != listed.end();
        if (option.name() == scope + "none") return false;
        if (option.name() == scope + "all") return true;
        if (option.name() == scope + "list") return is_listed;
        if (option.name() == scope + "excl") return !is_listed;  // Intel's.
    }
    return std::nullopt;
}

/// Returns the value for -genv, if the variable needs one.
std::optional<std::string> send_variable(const RankVariables& ours, const LaunchedPrograms& programs,
                                         const std::string& name) {
    bool passed_to_all = !is_among(value_of("HYDRA_ENV"), {"none", "NONE"});
    for (const LaunchedProgram* program : programs) {
        if (is_set_by(*program, "genv", name)) return std::nullopt;
        passed_to_all = is_passed_by(*program, "genv", name).value_or(passed_to_all);
    }
    const auto is_passed = [&](const LaunchedProgram* program) {
        return is_passed_by(*program, "env", name).value_or(passed_to_all);
    };
    if (std::ranges::all_of(programs, is_passed)) return std::nullopt;
    const std::string alone = ours.ours_alone(name);
    for (LaunchedProgram* program : programs) {
        // -genv would hide the user's part of the launcher's value from a program that is meant to get it.
        const bool hidden = is_passed(program) && !is_set_by(*program, "env", name) && value_of(name) != alone;
        if (hidden && !program->command.empty()) program->add({"-env", {name, value_of(name)}});
    }
    return alone;
}

std::filesystem::path default_configuration(const std::filesystem::path& launcher) {
    for (const std::string& path : {value_of("HYDRA_CONFIG_FILE"), value_of("HOME") + "/.mpiexec.hydra.conf"}) {
        if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
    }
    return launcher.parent_path().parent_path() / "etc/mpiexec.hydra.conf";
}

}  // namespace

Words forward_by_hydra(const std::filesystem::path& launcher, const RankVariables& ours, const Words& arguments) {
    LaunchLine line = parse_launch_line(arguments, hydra_value_count);
    const auto named_configuration = [&] {
        auto& options = line.front().options;
        const auto option = std::ranges::find(options, "configfile", &LauncherOption::name);
        return option == options.end() || option->values.empty() ? nullptr : option->values.data();
    };
    const std::string* named = named_configuration();
    LaunchFile file(named != nullptr ? std::filesystem::path(*named) : default_configuration(launcher),
                    hydra_value_count);
    LaunchedPrograms programs = file.programs();
    for (LaunchedProgram& program : line) programs.push_back(&program);

    for (LaunchedProgram* program : programs) join_values(ours, *program);
    for (const std::string& name : ours.names()) {
        if (const auto value = send_variable(ours, programs, name)) line.front().add({"-genv", {name, *value}});
    }
    if (const auto copy = file.copy_if_needed()) {
        if (std::string* path = named_configuration()) {
            *path = *copy;
        } else {
            line.front().add({"-configfile", {*copy}});
        }
    }
    return words_of(line);
}

Words forward_by_any_launcher(const RankVariables& ours, const Words& arguments) {
    LaunchLine line = parse_launch_line(arguments, [](const LauncherOption& option, std::string_view first_value) {
        return option.name().ends_with("mca") ? std::optional<size_t>(2) : hydra_value_count(option, first_value);
    });
    for (LaunchedProgram& program : line) join_values(ours, program);
    return words_of(line);
}

}  // namespace strobo::run

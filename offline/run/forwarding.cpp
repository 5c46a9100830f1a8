#include "offline/run/forwarding.h"

#include <algorithm>

#include "offline/run/environment.h"
#include "runtime/settings/launchers.h"

namespace strobo::run {
namespace {

std::string joined(const Words& names, const std::string& separator) {
    std::string list;
    for (const std::string& name : names) list += (list.empty() ? "" : separator) + name;
    return list;
}

/// The user may give the ranks an LD_PRELOAD of their own, which would replace ours.
void join_ranks_preload(const std::filesystem::path& collector, Words& command) {
    const std::string name = "LD_PRELOAD";
    for (size_t i = 1; i + 1 < command.size(); ++i) {
        const std::string& option = command[i];
        if (option != "-x" && option != "-genv" && option != "-env") continue;
        if (command[i + 1].starts_with(name + "=")) {
            command[i + 1] = name + "=" + with_collector(command[i + 1].substr(name.size() + 1), collector);
        } else if (option != "-x" && command[i + 1] == name && i + 2 < command.size()) {
            command[i + 2] = with_collector(command[i + 2], collector);
        }
    }
}

/// Open MPI sends what -x names, for each of the programs that colons separate. It refuses -x beside its other way,
/// mca_base_env_list.
void forward_by_open_mpi(const Words& names, Words& command) {
    const auto mca_value = [&](const std::string& parameter) {
        const auto at = std::ranges::find(command, parameter);
        return at == command.end() || at + 1 == command.end() ? nullptr : &at[1];
    };
    const std::string* given = mca_value("mca_base_env_list_delimiter");
    std::string separator = given != nullptr ? *given : value_of("OMPI_MCA_mca_base_env_list_delimiter");
    if (separator.empty()) separator = ";";
    const std::string list_variable = "OMPI_MCA_mca_base_env_list";
    if (std::string* list = mca_value("mca_base_env_list")) {
        *list += separator + joined(names, separator);
    } else if (!value_of(list_variable).empty()) {
        set_variable(list_variable, value_of(list_variable) + separator + joined(names, separator));
    } else {
        Words forwarding;
        for (const std::string& word : command) {
            forwarding.push_back(word);
            if (forwarding.size() > 1 && word != ":") continue;
            for (const std::string& name : names) forwarding.insert(forwarding.end(), {"-x", name});
        }
        command = forwarding;
    }
}

/// Hydra sends the whole environment unless it is told not to.
void forward_by_hydra(const Words& names, Words& command) {
    const auto has = [&](std::string_view word) { return std::ranges::find(command, word) != command.end(); };
    if (!has("-genvnone") && !has("-genvlist") && !has("-envnone") && !has("-envlist") &&
        value_of("HYDRA_ENV").empty()) {
        return;
    }
    for (const std::string& name : names) {
        if (has(name) || has(name + "=" + value_of(name))) continue;  // It refuses a variable that is named twice.
        command.insert(command.begin() + 1, {"-genv", name, value_of(name)});
    }
}

/// So does srun. What it is told is ALL, NONE, or a list that may begin with ALL.
void forward_by_srun(const Words& names, Words& command) {
    const auto extended = [&](const std::string& list) {
        if (list == "ALL" || list.starts_with("ALL,")) return list;
        return (list == "NONE" || list == "NIL" ? "" : list + ",") + joined(names, ",");
    };
    for (const char* variable : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
        if (!value_of(variable).empty()) set_variable(variable, extended(value_of(variable)));
    }
    const std::string option = "--export";
    const auto at = std::ranges::find_if(
        command, [&](const std::string& word) { return word == option || word.starts_with(option + "="); });
    if (at == command.end()) return;
    if (*at != option) {
        *at = option + "=" + extended(at->substr(option.size() + 1));
    } else if (at + 1 != command.end()) {
        at[1] = extended(at[1]);
    }
}

}  // namespace

bool is_launcher(const std::filesystem::path& program) {
    return settings::is_launcher_program(program.filename().native());
}

void forward_variables(const std::filesystem::path& program, const std::filesystem::path& collector, Words& command) {
    const std::filesystem::path real = std::filesystem::canonical(program);
    const std::string name = real.filename();
    const Words names = collector_variables();
    join_ranks_preload(collector, command);
    if (name == "srun") {
        forward_by_srun(names, command);
    } else if (name.find("hydra") != std::string::npos) {
        forward_by_hydra(names, command);
    } else if (name == "orterun" || name == "prte" || exists(real.parent_path() / "ompi_info")) {
        forward_by_open_mpi(names, command);
    }
}

}  // namespace strobo::run

// Open MPI sends other hosts only what it is told to: by -x, or by the list mca_base_env_list. Either can come from a
// file. Version 4 refuses the two together. Version 5 takes both, lets -x win, and gives every program what the first
// one is given.

#include <algorithm>

#include "offline/run/environment.h"
#include "offline/run/forwarders.h"
#include "runtime/safe/settings/words.h"

namespace strobo::run {
namespace {

constexpr char kListParameter[] = "mca_base_env_list";

bool is_mca_option(std::string_view name) { return is_among(name, {"mca", "gmca", "omca", "gomca"}); }

std::optional<size_t> open_mpi_value_count(const LauncherOption& option, std::string_view /*first_value*/) {
    const std::string_view name = option.name();
    if (name.ends_with("mca")) return 2;
    // Those whose values may be the names of programs, as in "--map-by node".
    if (name.ends_with("-by") || name.ends_with("file") || name.ends_with("host") || name.ends_with("-agent") ||
        is_among(name, {"x", "H", "app", "tune", "am", "bind-to", "output", "display", "debugger", "preload-files"})) {
        return 1;
    }
    return std::nullopt;
}

/// The value of the program's option for that parameter, or null.
std::string* mca_option(LaunchedProgram& program, std::string_view parameter) {
    for (LauncherOption& option : program.options) {
        if (is_mca_option(option.name()) && option.values.size() == 2 && option.values[0] == parameter) {
            return &option.values[1];
        }
    }
    return nullptr;
}

Words values_of_option(const LaunchedProgram& program, std::string_view name) {
    Words values;
    for (const LauncherOption& option : program.options) {
        if (option.name() == name && !option.values.empty()) values.push_back(option.values.front());
    }
    return values;
}

std::string unquoted(std::string_view text) {
    text = settings::trimmed(text);
    const bool quoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

/// What files of parameters say. A line is "name = value", or has options as the command line does.
struct ParameterFiles {
    std::vector<VariableEntry> parameters;  ///< The first of a name counts.
    Words exported;                         ///< By -x.

    explicit ParameterFiles(const Words& paths) {
        for (const std::string& path : paths) {
            const auto first = std::ssize(parameters);
            for (const std::string& line : lines_in_file(path)) read_line(line.substr(0, line.find('#')));
            std::reverse(parameters.begin() + first, parameters.end());
        }
    }

    [[nodiscard]] std::optional<std::string> find(std::string_view name) const {
        const auto found = std::ranges::find(parameters, name, &VariableEntry::name);
        return found == parameters.end() ? std::nullopt : found->value;
    }

private:
    void read_line(const std::string& line) {
        const Words words = fields_of(line);
        if (!words.empty() && !words[0].starts_with('-')) {
            const auto [name, value] = VariableEntry::parse(line);
            parameters.push_back({unquoted(name), unquoted(value.value_or(""))});
            return;
        }
        for (size_t at = 0; at + 1 < words.size(); ++at) {
            if (is_among(words[at], {"-mca", "--mca"}) && at + 2 < words.size()) {
                parameters.push_back({words[at + 1], unquoted(words[at + 2])});
            } else if (is_among(words[at], {"-x", "--x"})) {
                const bool spaced = at + 3 < words.size() && words[at + 2] == "=";
                VariableEntry entry =
                    VariableEntry::parse(unquoted(words[at + 1]) + (spaced ? "=" + words[at + 3] : ""));
                if (entry.value) entry.value = unquoted(*entry.value);
                exported.push_back(entry.text());
            }
        }
    }
};

class OpenMpiLaunch {
public:
    OpenMpiLaunch(const std::filesystem::path& launcher, const RankVariables& ours, const Words& arguments)
        : ours_(ours),
          prefix_(launcher.parent_path().parent_path()),
          version_4_(launcher.filename() == "orterun" ||
                     (launcher.filename() != "prte" && exists(launcher.parent_path() / "orted"))),
          line_(parse_launch_line(arguments, open_mpi_value_count)) {}

    Words forward() && {
        LauncherOption* app = nullptr;
        for (LauncherOption& option : line_.front().options) {
            if (option.name() == "app" && !option.values.empty()) app = &option;
        }
        if (app == nullptr) {
            std::vector<LaunchedProgram*> programs;
            for (LaunchedProgram& program : line_) programs.push_back(&program);
            forward_to(programs);
        } else {
            LaunchFile file(app->values.front(), open_mpi_value_count);
            forward_to(file.programs());
            if (const auto copy = file.copy_if_needed()) app->values.front() = *copy;
        }
        return words_of(line_);
    }

private:
    void forward_to(const std::vector<LaunchedProgram*>& programs) {
        for (LaunchedProgram* program : programs) ours_.join_in_command(program->command);
        if (programs.empty() || (version_4_ && extend_list())) return;
        for (LaunchedProgram* program : programs) join_exports(*program);
        join_exports(line_.front());
        // What we add to the first program must not pass for the user's.
        LaunchedProgram common = line_.front();
        if (const auto& first = programs.front()->options; programs.front() != line_.data()) {
            common.options.insert(common.options.end(), first.begin(), first.end());
        }
        for (LaunchedProgram* program : programs) {
            const Words own = values_of_option(*program, "x");
            const Words inherited = inherited_entries(program == programs.front() ? common : *program, common);
            for (const std::string& name : ours_.names()) {
                if (entry_in(own, name)) continue;
                program->add({"-x", {ours_.with_ours(entry_in(inherited, name).value_or(name))}});
            }
        }
    }

    void join_exports(LaunchedProgram& program) const {
        for (LauncherOption& option : program.options) {
            if (option.name() == "x" && !option.values.empty()) option.values[0] = ours_.with_ours(option.values[0]);
        }
    }

    /// What a program gets where it has no -x of its own, the strongest first.
    Words inherited_entries(LaunchedProgram& program, LaunchedProgram& common) {
        if (version_4_) {
            Words entries = tuning(common).exported;
            std::ranges::reverse(entries);
            return entries;
        }
        Words entries = values_of_option(common, "x");
        const auto add_list = [&](const std::string& list) {
            std::ranges::copy(fields_of(list, ";"), std::back_inserter(entries));
        };
        const std::string* given = mca_option(program, kListParameter);
        if (given == nullptr) given = mca_option(common, kListParameter);
        if (given != nullptr) add_list(*given);
        const ParameterFiles tuned = tuning(program);
        std::ranges::copy(tuned.exported, std::back_inserter(entries));
        add_list(tuned.find(kListParameter).value_or(""));
        if (given == nullptr) add_list(parameter(kListParameter, {}));
        return entries;
    }

    /// False if the user has no list.
    bool extend_list() {
        const Words tune_files = tune_files_of(line_.front());
        Words entries;
        std::string separator = parameter("mca_base_env_list_delimiter", tune_files);
        if (separator.empty()) separator = ";";
        for (const std::string& entry : fields_of(parameter(kListParameter, tune_files), separator)) {
            entries.push_back(ours_.with_ours(entry));
        }
        if (entries.empty()) return false;
        for (const std::string& name : ours_.names()) {
            if (!entry_in(entries, name)) entries.push_back(name);
            // Given only a name, Open MPI takes a value with an equals sign for another variable's entry.
            const std::string value = value_of(name);
            if (value.find('=') != std::string::npos && value.find(separator) == std::string::npos) {
                std::ranges::replace(entries, name, VariableEntry{name, value}.text());
            }
        }
        if (std::string* given = given_parameter(kListParameter)) {
            *given = joined(entries, separator);
        } else {
            set_variable(std::string("OMPI_MCA_") + kListParameter, joined(entries, separator));
        }
        return true;
    }

    static std::optional<std::string> entry_in(const Words& entries, const std::string& name) {
        const auto found =
            std::ranges::find(entries, name, [](const std::string& entry) { return VariableEntry::parse(entry).name; });
        return found == entries.end() ? std::nullopt : std::optional(*found);
    }

    /// Version 4 has one set of parameters for all programs.
    std::string* given_parameter(const std::string& name) {
        for (LaunchedProgram& program : std::span(line_).first(version_4_ ? line_.size() : 1)) {
            if (std::string* value = mca_option(program, name)) return value;
        }
        return nullptr;
    }

    std::string option_or_variable(const std::string& name) {
        const std::string* given = given_parameter(name);
        return given != nullptr ? *given : value_of("OMPI_MCA_" + name);
    }

    /// From the command line, the environment, `files` or the usual files, whichever has it first.
    std::string parameter(const std::string& name, Words files) {
        if (std::string value = option_or_variable(name); !value.empty()) return value;
        Words usual = fields_of(option_or_variable("mca_base_param_files"), ",:");
        if (usual.empty()) {
            usual = {value_of("HOME") + "/.openmpi/mca-params.conf", site_folder() / "openmpi-mca-params.conf"};
        }
        files.insert(files.end(), usual.begin(), usual.end());
        return ParameterFiles(files).find(name).value_or("");
    }

    [[nodiscard]] std::filesystem::path site_folder() const {
        if (const std::string set = value_of("OPAL_SYSCONFDIR"); !set.empty()) return set;
        if (prefix_ == "/usr") return "/etc/openmpi";
        // Red Hat's packages keep it outside their prefix, and their module file says where.
        const std::string by_module = value_of("MPI_SYSCONFIG");
        return by_module.empty() || exists(prefix_ / "etc") ? prefix_ / "etc" : std::filesystem::path(by_module);
    }

    Words tune_files_of(const LaunchedProgram& program) {
        Words lists = values_of_option(program, "tune");
        if (version_4_ && lists.empty()) lists.push_back(option_or_variable("mca_base_envar_file_prefix"));
        if (!version_4_) std::ranges::copy(values_of_option(program, "am"), std::back_inserter(lists));
        return fields_of(joined(lists, ","), ",");
    }

    ParameterFiles tuning(const LaunchedProgram& program) { return ParameterFiles(tune_files_of(program)); }

    const RankVariables& ours_;
    std::filesystem::path prefix_;
    bool version_4_;
    LaunchLine line_;
};

}  // namespace

Words forward_by_open_mpi(const std::filesystem::path& launcher, const RankVariables& ours, const Words& arguments) {
    return OpenMpiLaunch(launcher, ours, arguments).forward();
}

}  // namespace strobo::run

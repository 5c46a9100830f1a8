#pragma once
// A launcher's command line, or a file of such lines, taken apart so that its options can be changed and the programs'
// own arguments can't.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "offline/run/options.h"

namespace strobo::run {

struct LauncherOption {
    std::string flag;  ///< As typed, with its dashes.
    Words values;
    bool attached = false;  ///< Its first value follows an equals sign.

    /// Without dashes, since MPI's launchers take one or two alike.
    [[nodiscard]] std::string_view name() const;
};

/// One of the parts that colons separate.
struct LaunchedProgram {
    std::vector<LauncherOption> options;
    Words command;

    /// Puts the option first, which is a place for options however the rest was understood.
    void add(LauncherOption option) { options.insert(options.begin(), std::move(option)); }
};

using LaunchLine = std::vector<LaunchedProgram>;

/// How many values an option takes, given the first of them. Where a launcher's rule doesn't know, the word after the
/// option is its value, unless that is another option or a program that can be run.
using ValueCount = std::optional<size_t> (*)(const LauncherOption& option, std::string_view first_value);

/// `words` are without the launcher's name.
LaunchLine parse_launch_line(std::span<const std::string> words, ValueCount value_count);
Words words_of(const LaunchLine& line);

/// An appfile of Open MPI, or a configuration file of Hydra.
class LaunchFile {
public:
    /// A file that can't be read has no programs, and is left for the launcher to complain of.
    LaunchFile(const std::filesystem::path& path, ValueCount value_count);

    /// A line of options alone counts as one, with an empty command.
    [[nodiscard]] std::vector<LaunchedProgram*> programs();
    /// If its programs were changed, or reading has used it up, as with a pipe: the path of a copy in memory, which
    /// this process can open, after an exec too.
    [[nodiscard]] std::optional<std::string> copy_if_needed() const;

private:
    struct Line {
        LaunchLine programs;
        std::string comment;
    };
    [[nodiscard]] std::string text() const;

    std::vector<Line> lines_;
    std::string text_as_read_;
    bool used_up_ = false;
};

/// Empty if the file can't be read.
Words lines_in_file(const std::filesystem::path& path);
/// The fields between any of `separators`, without the empty ones.
Words fields_of(std::string_view text, std::string_view separators = " \t\r");
std::string joined(const Words& words, std::string_view separator);
bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

}  // namespace strobo::run

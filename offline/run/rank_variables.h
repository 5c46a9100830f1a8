#pragma once
// The variables that every rank needs, and how they combine with what the user gives the ranks. LD_PRELOAD and
// ASAN_OPTIONS are lists that hold the user's items and then ours. Of any other, the user's value stands.

#include <filesystem>
#include <optional>
#include <string>

#include "offline/run/options.h"

namespace strobo::run {

/// "NAME=VALUE", or "NAME" for the launcher's own value.
struct VariableEntry {
    std::string name;
    std::optional<std::string> value;

    static VariableEntry parse(std::string_view text);
    [[nodiscard]] std::string text() const { return value ? name + "=" + *value : name; }
};

class RankVariables {
public:
    /// Reads our environment, which must have the collector's variables by now.
    explicit RankVariables(std::filesystem::path collector);

    [[nodiscard]] const Words& names() const { return names_; }
    /// The value for a rank to which the user gives `value`. That of a variable that isn't ours is unchanged.
    [[nodiscard]] std::string with_ours(const std::string& name, const std::string& value) const;
    /// The same for an entry's text.
    [[nodiscard]] std::string with_ours(const std::string& entry) const;
    /// The same for the entries that a rank's command starts with, as in "env NAME=VALUE app".
    void join_in_command(Words& command) const;
    /// The value for a rank to which the user gives none, not even the launcher's own.
    [[nodiscard]] std::string ours_alone(const std::string& name) const;

private:
    std::filesystem::path collector_;
    Words names_;
    std::string asan_option_;
};

}  // namespace strobo::run

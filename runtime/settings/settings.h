#pragma once
// The variables that tell the collector what to do. This folder needs libc alone, and allocates nothing.

#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>

namespace strobo::settings {

/// One line for the user, without the "strobo: " prefix. Empty when all is well.
struct Problem {
    char text[512] = "";
    explicit operator bool() const noexcept { return text[0] != '\0'; }
};

/// Views point into the environment.
struct Settings {
    uint32_t rate = 100;
    std::string_view events;  ///< Empty for the default events.
    std::string_view output;  ///< Empty for a directory of our choosing.
    std::string_view ranks;   ///< Empty for every rank.
    bool wall_clock = false;
    bool stacks = true;
    bool debug = false;
};

Problem read_settings(char** environment, Settings& settings) noexcept;

/// This process's place in a parallel job, from its launcher's variables.
struct Placement {
    std::optional<uint32_t> rank;
    std::optional<uint32_t> size;
    std::string_view launcher;
};

Placement read_placement(char** environment) noexcept;

/// False for a rank that `settings.ranks` leaves out.
bool is_selected(const Settings& settings, const Placement& placement) noexcept;

}  // namespace strobo::settings

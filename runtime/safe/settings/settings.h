#pragma once
// The variables that tell the collector what to do. This folder needs libc alone, and allocates nothing.

#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>

namespace strobo::settings {

constexpr char kEventsVariable[] = "STROBO_EVENTS";
constexpr char kRateVariable[] = "STROBO_RATE";
constexpr char kOutputVariable[] = "STROBO_OUTPUT";
constexpr char kRanksVariable[] = "STROBO_RANKS";
constexpr char kClockVariable[] = "STROBO_CLOCK";
constexpr char kStacksVariable[] = "STROBO_STACKS";
constexpr char kMemoryVariable[] = "STROBO_MEMORY";
constexpr char kMessagesVariable[] = "STROBO_MESSAGES";
constexpr char kKeepLimitVariable[] = "STROBO_KEEP_LIMIT";
/// Set for the descendants of a process whose seccomp filter the collector could not live under.
constexpr char kConfinedVariable[] = "STROBO_CONFINED";
/// The pid of a launcher whose command line has been made to pass the collector on.
constexpr char kForwardedVariable[] = "STROBO_FORWARDED";
constexpr char kDebugVariable[] = "STROBO_DEBUG";

/// Starts the name of the collector, and of each library that an option loads beside it.
constexpr std::string_view kOwnLibraryPrefix = "libstrobo-";

constexpr uint32_t kMaxRate = 10'000;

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
    bool memory = false, messages = false;
    bool debug = false;
    uint64_t keep_limit = uint64_t{512} << 20;  ///< The bytes of the largest binary that is copied into the profile.
};

/// A variable that is empty counts as unset. After a problem, the other settings have still been read.
Problem read_settings(char** environment, Settings& settings) noexcept;

/// This process's place in a parallel job, from its launcher's variables.
struct Placement {
    std::optional<uint32_t> rank;
    std::optional<uint32_t> size;
    std::string_view launcher;
    /// The same for the ranks of one launch, and different for any other launch of the run.
    std::optional<uint64_t> step;
};

/// A launcher's own processes have no rank, even where another launcher started them.
Placement read_placement(char** environment) noexcept;

/// False for a rank that `settings.ranks` leaves out.
bool is_selected(const Settings& settings, const Placement& placement) noexcept;

/// True in one rank of a job, the lowest that is profiled, and outside a job. Only it prints what all would print.
bool speaks_for_job(const Settings& settings, const Placement& placement) noexcept;

}  // namespace strobo::settings

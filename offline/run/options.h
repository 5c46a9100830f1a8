#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "runtime/safe/settings/settings.h"

namespace strobo::run {

using Words = std::vector<std::string>;

struct OptionSpec {
    char letter;             ///< 0 if it has none.
    const char* name;        ///< Without the dashes.
    const char* value_name;  ///< Null for a flag.
    const char*
        variable;  ///< The one that it sets, if any. A flag sets it to 1, or to 0 if its name starts with "no-".
    const char* help;
};

constexpr std::array<OptionSpec, 10> kOptions = {{
    {'e', "events", "EVENTS", settings::kEventsVariable,
     "Events and sets to count, with commas between them, or @FILE, or none. 'strobo events' lists them"},
    {'r', "rate", "HZ", settings::kRateVariable, "Samples a second on each thread, from 1 to 10000 (default: 100)"},
    {'o', "output", "DIR", settings::kOutputVariable, "Where the profile goes (default: a new directory, strobo-*)"},
    {0, "clock", "cpu|wall", settings::kClockVariable,
     "With wall, time off the CPU gets call stacks too (default: cpu)"},
    {0, "memory", nullptr, settings::kMemoryVariable, "Sample allocations, to tell which functions hold the memory"},
    {0, "messages", nullptr, settings::kMessagesVariable, "Count MPI calls and their bytes"},
    {0, "ranks", "LIST", settings::kRanksVariable, "Profile only these ranks, such as 0-3,100 (default: all)"},
    {0, "keep-limit", "SIZE", settings::kKeepLimitVariable,
     "The largest binary to copy into the profile, in MiB or as 2G; 0 keeps none (default: 512)"},
    {0, "no-stacks", nullptr, settings::kStacksVariable, "Record no call stacks"},
    {0, "report", nullptr, nullptr, "Print the report when the program has ended"},
}};

struct Options {
    std::vector<std::pair<std::string, std::string>> variables;
    bool report = false;
    bool help = false;
    Words command;

    /// A later value replaces an earlier one, except that events add up.
    void set(const OptionSpec& option, const std::string& value);
};

/// Takes the words from "run" on. Options end at "--" or at the program's name. Throws Refusal.
Options parse_options(std::span<char*> arguments);

}  // namespace strobo::run

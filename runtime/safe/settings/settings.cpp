#include "runtime/safe/settings/settings.h"

#include "runtime/safe/settings/words.h"

namespace strobo::settings {
namespace {

/// Calls `visit(first, last)` for each part of a list such as "0-3,100". False if it is no such list.
template <typename Visit>
bool each_rank_range(std::string_view list, Visit visit) noexcept {
    bool any = false;
    while (!list.empty()) {
        std::string_view part = trimmed(take_field(list, ','));
        if (part.empty()) continue;
        const bool is_range = part.find('-') != std::string_view::npos;
        const auto first = whole_number(take_field(part, '-'));
        const auto last = is_range ? whole_number(part) : first;
        if (!first || !last || *first > *last || *last > UINT32_MAX) return false;
        visit(*first, *last);
        any = true;
    }
    return any;
}

uint64_t lowest_rank(std::string_view list) noexcept {
    uint64_t lowest = UINT64_MAX;
    return each_rank_range(list, [&](uint64_t first, uint64_t) { lowest = std::min(lowest, first); }) ? lowest : 0;
}

/// Reads variables, and keeps the first problem.
class SettingsReader {
public:
    explicit SettingsReader(char** environment) noexcept : environment_(environment) {}

    [[nodiscard]] std::string_view value(std::string_view name, std::string_view older_name = {}) const noexcept {
        const std::string_view ours = trimmed(variable(environment_, name));
        return !ours.empty() || older_name.empty() ? ours : trimmed(variable(environment_, older_name));
    }

    void rate(uint32_t& hertz) noexcept {
        const std::string_view given = value(kRateVariable, "CBTF_HWCSAMP_RATE");
        if (given.empty()) return;
        std::string_view digits = given;
        if (digits.size() > 2 && is_word({digits.end() - 2, 2}, "hz")) digits.remove_suffix(2);
        const uint64_t number = whole_number(digits).value_or(0);
        if (number >= 1 && number <= kMaxRate) {
            hertz = static_cast<uint32_t>(number);
        } else {
            refuse("rate", given, "a whole number of samples a second, from 1 to 10000");
        }
    }

    void clock(bool& wall) noexcept {
        const std::string_view given = value(kClockVariable);
        wall = is_word(given, "wall");
        if (!wall && !given.empty() && !is_word(given, "cpu")) refuse("clock", given, "cpu or wall");
    }

    void ranks(std::string_view& list) noexcept {
        const std::string_view given = value(kRanksVariable);
        if (given.empty() || is_word(given, "all")) return;
        const Placement placement = read_placement(environment_);
        if (!each_rank_range(given, [](uint64_t, uint64_t) {})) {
            refuse("rank list", given, "ranks and rising ranges, such as 0-3,100");
        } else if (placement.size && lowest_rank(given) >= *placement.size) {
            char advice[64];
            Writer words(advice);
            refuse("rank list", given, words.text("ranks of this job, from 0 to ").number(*placement.size - 1).view());
        } else {
            list = given;
        }
    }

    void keep_limit(uint64_t& bytes) noexcept {
        const std::string_view given = value(kKeepLimitVariable);
        if (given.empty()) return;
        const size_t digits = std::min(given.find_first_not_of("0123456789"), given.size());
        const auto number = whole_number({given.data(), digits});
        const std::string_view unit = trimmed({given.data() + digits, given.size() - digits});
        const auto is_unit = [&](auto... names) { return (is_word(unit, names) || ...); };
        const int shift = is_unit("k", "kb", "kib")       ? 10
                          : is_unit("", "m", "mb", "mib") ? 20
                          : is_unit("g", "gb", "gib")     ? 30
                                                          : 0;
        if (number && shift != 0 && *number <= UINT64_MAX >> shift) {
            bytes = *number << shift;
        } else {
            refuse("size", given, "a whole number of MiB, or one with a unit, such as 2G");
        }
    }

    void flag(std::string_view name, bool& on) noexcept {
        const std::string_view given = value(name);
        if (given == "1" || is_word(given, "on") || is_word(given, "yes") || is_word(given, "true")) {
            on = true;
        } else if (given == "0" || is_word(given, "off") || is_word(given, "no") || is_word(given, "false")) {
            on = false;
        } else if (!given.empty()) {
            refuse(name, given, "1 or 0");
        }
    }

    [[nodiscard]] const Problem& problem() const noexcept { return problem_; }

private:
    void refuse(std::string_view what, std::string_view given, std::string_view wanted) noexcept {
        constexpr size_t kMostQuoted = 100;
        if (problem_) return;
        given = {given.data(), std::min({given.size(), given.find('\n'), kMostQuoted})};
        Writer(problem_.text).text("bad ").text(what).text(" '").text(given).text("'. Give ").text(wanted).text(".");
    }

    char** environment_;
    Problem problem_;
};

}  // namespace

Problem read_settings(char** environment, Settings& settings) noexcept {
    SettingsReader reader(environment);
    settings.events = reader.value(kEventsVariable, "CBTF_HWCSAMP_EVENTS");
    settings.output = variable(environment, kOutputVariable);
    reader.rate(settings.rate);
    reader.clock(settings.wall_clock);
    reader.ranks(settings.ranks);
    reader.keep_limit(settings.keep_limit);
    reader.flag(kStacksVariable, settings.stacks);
    reader.flag(kMemoryVariable, settings.memory);
    reader.flag(kMessagesVariable, settings.messages);
    reader.flag(kDebugVariable, settings.debug);
    return reader.problem();
}

bool is_selected(const Settings& settings, const Placement& placement) noexcept {
    if (settings.ranks.empty() || !placement.rank) return true;
    bool listed = false;
    each_rank_range(settings.ranks, [&](uint64_t first, uint64_t last) {
        listed = listed || (first <= *placement.rank && *placement.rank <= last);
    });
    return listed;
}

bool speaks_for_job(const Settings& settings, const Placement& placement) noexcept {
    return !placement.rank || *placement.rank == lowest_rank(settings.ranks);
}

}  // namespace strobo::settings

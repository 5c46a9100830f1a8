#include "offline/analysis/lookup.h"

#include <fmt/core.h>
#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>
#include <functional>
#include <set>
#include <stdexcept>

#include "offline/analysis/bare_names.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/units.h"
#include "offline/symbols/name_warnings.h"
#include "offline/table/text.h"

namespace strobo::analysis {
namespace {

using profile::Profile;

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::vector<std::string_view> items_of(std::string_view list) {
    std::vector<std::string_view> items;
    while (!list.empty()) {
        const size_t end = std::min(list.find(','), list.size());
        if (const auto item = trimmed(list.substr(0, end)); !item.empty()) items.push_back(item);
        list.remove_prefix(std::min(end + 1, list.size()));
    }
    return items;
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
    text = trimmed(text);
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

struct NumberRange {
    uint32_t first, last;
    [[nodiscard]] bool holds(std::optional<uint32_t> number) const {
        return number && *number >= first && *number <= last;
    }
};

std::optional<NumberRange> range_in(std::string_view item) {
    const size_t dash = item.find('-');
    const auto first = number_in<uint32_t>(item.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : number_in<uint32_t>(item.substr(dash + 1));
    if (!first || !last || *first > *last) return std::nullopt;
    return NumberRange{*first, *last};
}

template <class Item, class Test>
std::vector<bool> marks(const std::vector<Item>& items, const Test& test) {
    std::vector<bool> marked(items.size());
    std::transform(items.begin(), items.end(), marked.begin(), test);
    return marked;
}

bool any_marked(const std::vector<bool>& marked) {
    return std::find(marked.begin(), marked.end(), true) != marked.end();
}

template <class Item>
std::set<std::string> names_of(const std::vector<Item>& items) {
    std::set<std::string> names;
    for (const Item& item : items) names.insert(item.name);
    names.erase("");
    return names;
}

[[noreturn]] void refuse_name(const char* kind, std::string_view name, const std::set<std::string>& known) {
    throw std::runtime_error(table::printable(
        fmt::format("the profile has no {} '{}'. It has {}.", kind, name, known.empty() ? "none" : some_of(known))));
}

bool is_about_names(const std::string& warning) {
    return warning.ends_with(symbols::kShownAsOffsets) || boost::contains(warning, symbols::kUnreadableDebugInfo);
}

/// Why a function that did run might not be found under its name; or empty.
std::string reasons_for_lost_names(const Profile& profile) {
    std::set<std::string> reasons;
    for (const std::string& warning : profile.run.warnings) {
        if (is_about_names(warning)) reasons.insert(warning);
    }
    for (const profile::Function& function : profile.functions) {
        const profile::Module& module = profile.modules[function.module];
        if (module.system || !function.unnamed) continue;
        const auto next = reasons.lower_bound(module.path + " ");
        if (next != reasons.end() && next->starts_with(module.path + " ")) continue;
        reasons.insert(
            fmt::format("{} has functions without a symbol, which {}", module.path, symbols::kShownAsOffsets));
    }
    constexpr size_t kMostGiven = 3;
    std::string text;
    size_t given = 0;
    for (const std::string& reason : reasons) {
        if (given++ == kMostGiven)
            return fmt::format("{} {} more files lack names.", text, reasons.size() - kMostGiven);
        text += " " + reason;
    }
    return text;
}

[[noreturn]] void refuse_function(const Profile& profile, const std::string& name) {
    const size_t colon = name.rfind(':');
    const auto is_loop = [](const profile::Frame& frame) { return frame.kind == profile::FrameKind::loop; };
    if (colon != std::string::npos && name.find_first_of("123456789", colon) == colon + 1 &&
        std::ranges::none_of(profile.frames, is_loop)) {
        throw std::runtime_error(table::printable(
            fmt::format("no sample was taken in a function '{}'. To name a loop, add --loops.", name)));
    }
    const std::string reasons = reasons_for_lost_names(profile);
    throw std::runtime_error(table::printable(
        reasons.empty()
            ? fmt::format("no sample was taken in a function '{}'. 'strobo report --limit 0' lists them all.", name)
            : fmt::format("no sampled function has the name '{}', but some names were lost.{}", name, reasons)));
}

std::vector<bool> functions_matching(const Profile& profile, const std::string& name, bool with_regions) {
    const std::string wanted(trimmed(name));
    const bool wants_series = profile::is_series(wanted);
    const std::string bare = bare_name(wants_series ? family_of(wanted) : wanted);
    const std::function<bool(const std::string&)> tests[] = {
        [&](const auto& known) { return known == wanted && !wants_series; },
        [&](const auto& known) { return bare_name(known) == bare; },
        [&](const auto& known) { return boost::iends_with("::" + bare_name(known), "::" + bare); },
        [&](const auto& known) { return boost::icontains(bare_name(known), bare); },
    };
    for (const auto& test : tests) {
        std::set<std::string> names;
        std::vector<bool> marked = marks(profile.functions, [&](const profile::Function& function) {
            // The roots of the call tree are in no cost's stack.
            if (function.marker == profile::Marker::unknown_callers || function.marker == profile::Marker::no_stack)
                return false;
            std::vector<std::string> known = names_within(with_regions ? without_region(function.name) : function.name);
            if (wants_series) std::ranges::transform(known, known.begin(), family_of);
            const auto match = std::ranges::find_if(known, test);
            if (match != known.end()) names.insert(bare_name(*match));
            return match != known.end();
        });
        if (names.size() == 1) return marked;
        if (names.empty()) continue;
        throw std::runtime_error(
            table::printable(fmt::format("'{}' could be {}. Give more of the name.", wanted, some_of(names))));
    }
    refuse_function(profile, wanted);
}

}  // namespace

std::vector<bool> functions_named(const Profile& profile, const std::string& name) {
    return functions_matching(profile, name, false);
}

std::vector<bool> functions_with_regions_named(const Profile& profile, const std::string& name) {
    return functions_matching(profile, name, !boost::icontains(name, "region "));
}

std::string warning_about_names(const Profile& profile, const profile::Module& module) {
    const auto& warnings = profile.run.warnings;
    const auto found = std::ranges::find_if(warnings, [&](const std::string& warning) {
        return is_about_names(warning) && warning.starts_with(module.path + " ");
    });
    return found != warnings.end() ? *found : "";
}

std::vector<bool> modules_named(const Profile& profile, const std::string& name) {
    const std::string_view wanted = trimmed(name);
    auto marked = marks(profile.modules, [&](auto& module) { return module.name == wanted || module.path == wanted; });
    if (!any_marked(marked)) {
        marked = marks(profile.modules, [&](auto& module) { return boost::icontains(module.name, wanted); });
    }
    if (!any_marked(marked)) refuse_name("module", wanted, names_of(profile.modules));
    return marked;
}

std::vector<bool> regions_named(const Profile& profile, const std::string& name) {
    std::vector<bool> marked(profile.regions.size());
    const auto is_named = [&](uint16_t id) {
        return profile.regions[id].name == name || region_path(profile, id) == trimmed(name);
    };
    for (size_t id = 1; id < marked.size(); ++id) {
        marked[id] = std::ranges::any_of(region_ancestry(profile, static_cast<uint16_t>(id)), is_named);
    }
    if (!any_marked(marked)) refuse_name("region", name, names_of(profile.regions));
    return marked;
}

std::vector<bool> activities_listed(const Profile& profile, const std::string& list, bool on_cpu) {
    std::set<std::string> names = names_of(profile.activities);
    names.emplace(profile::kWaitingName);
    const std::vector<std::string_view> items = items_of(list);
    if (items.empty()) refuse_name("activity", list, names);
    for (const std::string_view item : items) {
        if (std::ranges::none_of(names, [&](const std::string& name) { return boost::iequals(name, item); }))
            refuse_name("activity", item, names);
    }
    return marks(profile.activities, [&](const profile::Activity& activity) {
        return std::ranges::any_of(items, [&](std::string_view item) {
            return boost::iequals(item, activity.name) ||
                   (boost::iequals(item, profile::kWaitingName) && (!on_cpu || profile::waits_on_cpu(activity)));
        });
    });
}

profile::MetricId event_named(const Profile& profile, const std::string& name) {
    std::set<std::string> names;
    for (const profile::MetricId id : profile.events()) {
        const profile::Metric& event = profile.metrics[id];
        if (boost::iequals(event.name, trimmed(name)) || boost::iequals(key_of(event), trimmed(name))) return id;
        names.insert(event.name);
    }
    refuse_name("event", name, names);
}

std::function<bool(std::optional<uint32_t>)> rank_test(const std::string& list) {
    std::vector<NumberRange> ranges;
    for (const std::string_view item : items_of(list)) {
        const auto range = range_in(item);
        if (!range) {
            throw std::runtime_error(
                fmt::format("'{}' is not a list of ranks. Write one like 0-3,100.", table::printable(list)));
        }
        ranges.push_back(*range);
    }
    return [ranges](std::optional<uint32_t> rank) {
        return std::ranges::any_of(ranges, [&](const NumberRange& range) { return range.holds(rank); });
    };
}

std::vector<bool> processes_of_ranks(const Profile& profile, const std::string& list) {
    const auto is_listed = rank_test(list);
    auto marked = marks(profile.processes, [&](const profile::Process& process) { return is_listed(process.rank); });
    if (any_marked(marked)) return marked;
    std::vector<uint32_t> ranks;
    for (const profile::Process& process : profile.processes) {
        if (process.rank) ranks.push_back(*process.rank);
    }
    refuse_name("rank", list, ranks.empty() ? std::set<std::string>{} : std::set{number_list(ranks)});
}

bool is_thread_listed(const profile::Thread& thread, const std::string& list) {
    return thread.name == list || std::ranges::any_of(items_of(list), [&](std::string_view item) {
               if (thread.name == item || (thread.main && boost::iequals(item, "main"))) return true;
               const auto range = range_in(item);
               return range &&
                      (range->holds(thread.openmp_number) || (!thread.is_remainder() && range->holds(thread.tid)));
           });
}

std::vector<bool> threads_listed(const Profile& profile, const std::string& list) {
    auto marked = marks(profile.threads, [&](const profile::Thread& thread) { return is_thread_listed(thread, list); });
    if (any_marked(marked)) return marked;
    throw std::runtime_error(fmt::format(
        "the profile has no thread '{}'. Give OpenMP numbers, thread ids, names or 'main'; --by thread lists them.",
        table::printable(list)));
}

table::Interval seconds_in(const std::string& range) {
    const auto bound = [](std::string_view text, double otherwise) {
        text = trimmed(text);
        if (text.empty()) return otherwise;
        return number_in<double>(text.substr(0, text.size() - (text.ends_with('s') ? 1 : 0))).value_or(NAN);
    };
    const size_t colon = range.find(':');
    const std::string_view text = range;
    const table::Interval seconds = {bound(text.substr(0, colon), 0), bound(text.substr(colon + 1), INFINITY)};
    const bool ordered = seconds.low >= 0 && seconds.low < seconds.high;
    if (colon == std::string::npos || !ordered) {
        throw std::runtime_error(fmt::format("'{}' is not a time range. Write FROM:TO in seconds, like 2.5:10 or 3:.",
                                             table::printable(range)));
    }
    return seconds;
}

table::Interval seconds_in(const Profile& profile, const std::string& range) {
    const table::Interval seconds = seconds_in(range);
    if (seconds.low >= profile.run.seconds) {
        throw std::runtime_error(fmt::format("the time range starts at {} s, but the run lasted only {:.2f} s.",
                                             seconds.low, profile.run.seconds));
    }
    return seconds;
}

}  // namespace strobo::analysis

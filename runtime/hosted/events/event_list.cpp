#include "runtime/hosted/events/event_list.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <utility>

#include "runtime/hosted/events/event.h"
#include "runtime/hosted/events/modifiers.h"
#include "runtime/hosted/events/user_file.h"
#include "runtime/hosted/machine/text.h"
#include "runtime/hosted/metrics/sets.h"

namespace strobo::events {
namespace {

constexpr size_t kLongestList = 1 << 20;
// Above the limit on events, since what a list comes to is only known once its sets are expanded.
constexpr size_t kMostRequests = 256;
constexpr size_t kMostWithRepeats = 1 << 16;
// Quotes come from spreadsheets, and braces from perf's groups.
constexpr std::string_view kSeparators = ",; \t\r\n\v\f\"'{}";

[[noreturn]] void malformed(const std::string& text) { throw EventError(EventError::Kind::malformed, text); }

/// Takes the next name off the text. Between the slashes of `pmu/terms/`, commas and spaces separate nothing.
std::string take_name(std::string_view& text) {
    std::string name;
    bool inside = false;
    for (; !text.empty() && (inside || kSeparators.find(text.front()) == std::string_view::npos);
         text.remove_prefix(1)) {
        if (text.front() == '/') inside = !inside;
        if (!machine::trimmed(text.substr(0, 1)).empty()) name += text.front();
    }
    return name;
}

/// Collects the names of a list and of its files, and follows their braces.
class RequestList {
public:
    void add(Request request) {
        if (requests_.size() == kMostWithRepeats) malformed("too many events: the limit is 32");
        request.group = group_start_ ? groups_ : 0;
        requests_.push_back(std::move(request));
    }
    [[nodiscard]] size_t size() const { return requests_.size(); }

    /// Takes what lies before the next name off the text. False if there is no further name.
    bool skip_to_name(std::string_view& text) {
        while (!text.empty() && kSeparators.find(text.front()) != std::string_view::npos) {
            const char separator = text.front();
            text.remove_prefix(1);
            if (separator == '{') {
                group_start_ = requests_.size();
                ++groups_;
            }
            if (separator == '}') close_group(text);
        }
        return !text.empty();
    }

    [[nodiscard]] std::vector<Request> without_repeats() const {
        std::vector<Request> distinct;
        for (const Request& request : requests_) {
            if (is_repeat(distinct, request)) continue;
            if (distinct.size() == kMostRequests) malformed("too many events: the limit is 32");
            distinct.push_back(request);
        }
        return distinct;
    }

private:
    void close_group(std::string_view& text) {
        const std::optional<size_t> start = std::exchange(group_start_, std::nullopt);
        const auto skip_spaces = [&] { text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size())); };
        skip_spaces();
        if (!text.starts_with(':')) return;
        text.remove_prefix(1);
        skip_spaces();
        const std::string written = take_name(text);
        std::string letters = written;
        std::erase(letters, ':');
        if (!start) malformed(in_quotes("}:" + written) + " closes no group. Add the '{', and don't nest groups");
        constexpr size_t kMostLetters = 16;
        if (!are_modifiers(letters) || letters.size() > kMostLetters) {
            malformed(in_quotes(":" + written) + " is no modifier for a group. Write ':u', ':k' or ':p'");
        }
        for (Request& member : std::span(requests_).subspan(*start)) member.group_modifiers = letters;
    }

    static bool is_repeat(const std::vector<Request>& earlier_ones, const Request& request) {
        const std::string label = machine::lower_case(request.label);
        for (const Request& earlier : earlier_ones) {
            if (machine::lower_case(earlier.label) != label) continue;
            const bool same_name = machine::lower_case(earlier.name) == machine::lower_case(request.name);
            if (same_name && earlier.group_modifiers == request.group_modifiers) return true;
            // A name gets its group's modifiers, and so becomes another. A label stays as it is.
            if (!same_name || request.label != request.name) {
                malformed("two different events are both called " + in_quotes(request.label) + ". Rename one");
            }
        }
        return false;
    }

    std::vector<Request> requests_;
    std::optional<size_t> group_start_;
    size_t groups_ = 0;
};

/// Also takes the manuals' spelling, "2EH".
std::optional<uint64_t> hex_field(std::string_view field) {
    if (field.ends_with('h') || field.ends_with('H')) field.remove_suffix(1);
    return machine::parse_number(field, 16);
}

std::string raw_name(uint64_t event, uint64_t umask, const std::string& place) {
#if defined(__x86_64__)
    constexpr uint64_t kHighestEvent = 0xfff;
    const uint64_t config = (event & 0xff) | umask << 8 | (event >> 8) << 32;  // AMD keeps the high bits apart
#else
    constexpr uint64_t kHighestEvent = 0xffff;
    const uint64_t config = event | umask << 8;
#endif
    if (event > kHighestEvent || umask > 0xff) {
        malformed(place + ": the event or the umask is too large. For a whole encoding, write rNNNN");
    }
    char digits[16];
    return "r" + std::string(digits, std::to_chars(digits, std::end(digits), config, 16).ptr);
}

/// Whether the line ends in exactly two numbers. A label such as "port 0" must not pass for a third, or the reverse.
bool is_labelled(std::string_view line, std::span<const std::string_view> words) {
    if (words.size() < 3 || !hex_field(words.back()) || !hex_field(words[words.size() - 2])) return false;
    const std::string_view event = words[words.size() - 2];
    const std::vector<std::string_view> cells = machine::split(line, ",;\t\"");
    if (cells.size() > 1 && cells[1].data() == event.data()) return true;
    const auto has_prefix = [](std::string_view word) { return machine::lower_case(word).starts_with("0x"); };
    return std::ranges::none_of(words.subspan(1, words.size() - 3), [&](std::string_view word) {
        return hex_field(word) && (has_prefix(word) || !has_prefix(event));
    });
}

void add_line(RequestList& requests, std::string_view line, const std::string& place) {
    const std::vector<std::string_view> words = machine::split(line, kSeparators);
    if (machine::trimmed(line).starts_with("sep=")) return;                         // Excel's
    if (words.size() >= 3 && machine::lower_case(words.back()) == "umask") return;  // a header
    if (is_labelled(line, words)) {
        const auto event = words.end() - 2;
        std::string label(words.front());
        for (auto word = words.begin() + 1; word != event; ++word) label.append(" ").append(*word);
        const uint64_t umask = hex_field(event[1]).value_or(0);
        return requests.add({label, raw_name(hex_field(event[0]).value_or(0), umask, place)});
    }
    for (bool first = true; requests.skip_to_name(line); first = false) {
        const std::string name = take_name(line);
        if (!first && hex_field(name)) {
            malformed(place + ": expected an event's name, or 'label event umask' with both numbers in hex");
        }
        requests.add({name, name, place});
    }
}

std::string event_file_named(const std::string& path) { return "the event file " + in_quotes(path); }

void add_file(RequestList& requests, std::string_view text, const std::string& origin) {
    const std::string file = event_file_named(origin);
    if (text.size() > kLongestList) malformed(file + " is over 1 MiB. It should have one event a line");
    if (text.find('\0') != std::string_view::npos) malformed(file + " is UTF-16 or binary. Save it as UTF-8 text");
    const std::string plain = plain_text(text);
    const size_t before = requests.size();
    size_t number = 0;
    for (std::string_view rest = plain; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        rest.remove_prefix(line.size());
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1));
        ++number;
        if (!line.empty()) {
            add_line(requests, line.substr(0, line.find('#')), "line " + std::to_string(number) + " of " + file);
        }
    }
    if (requests.size() == before) malformed(file + " names no event");
}

void refuse_none_among_others(const std::vector<Request>& requests) {
    const auto is_none = [](const Request& request) {
        std::string name = request.name;
        take_modifiers(name);
        return machine::lower_case(name) == metrics::kNoEvents;
    };
    const auto other = std::ranges::find_if_not(requests, is_none);
    if (other == requests.end() || std::ranges::none_of(requests, is_none)) return;
    malformed("'none' turns all events off, so it can't stand beside " + in_quotes(other->label) +
              ". Leave out one of the two");
}

}  // namespace

std::vector<Request> parse_event_file(std::string_view text, const std::string& origin) {
    RequestList requests;
    add_file(requests, text, origin);
    return requests.without_repeats();
}

std::vector<Request> parse_event_list(std::string_view list) {
    const std::string plain = plain_text(list);
    RequestList requests;
    for (std::string_view rest = plain; requests.skip_to_name(rest);) {
        if (rest.starts_with('#')) {
            rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
        } else if (rest.starts_with('@')) {
            const size_t end = std::min(rest.find_first_of(",\n"), rest.size());
            const std::string path(machine::trimmed(rest.substr(1, end - 1)));
            add_file(requests, read_user_file(path, event_file_named(path), kLongestList + 1), path);
            rest.remove_prefix(end);
        } else {
            const std::string name = take_name(rest);
            requests.add({name, name});
        }
    }
    std::vector<Request> distinct = requests.without_repeats();
    if (distinct.empty()) malformed("the event list names no event. 'strobo events' lists them");
    refuse_none_among_others(distinct);
    return distinct;
}

}  // namespace strobo::events

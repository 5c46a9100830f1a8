#include "runtime/events/event_list.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <memory>
#include <span>

#include "runtime/events/event.h"
#include "runtime/machine/text.h"

namespace strobo::events {
namespace {

constexpr size_t kLongestList = 1 << 20;
// Above the limit on events, since what a list comes to is only known once its sets are expanded.
constexpr size_t kMostRequests = 256;
// Quotes come from spreadsheets, and braces from perf's groups.
constexpr std::string_view kSeparators = ",; \t\r\n\v\f\"'{}";

[[noreturn]] void malformed(const std::string& text) { throw EventError(EventError::Kind::malformed, text); }

/// Without byte-order marks, and with plain spaces for the no-break ones that come with text from a web page.
std::string plain_text(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        const size_t odd = text.starts_with("\xEF\xBB\xBF") ? 3 : text.starts_with("\xC2\xA0") ? 2 : 0;
        plain += odd > 0 ? ' ' : text.front();
        text.remove_prefix(std::max<size_t>(odd, 1));
    }
    return plain;
}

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

bool skip_separators(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
    return !text.empty();
}

void add_request(std::vector<Request>& requests, const Request& request) {
    const std::string label = machine::lower_case(request.label);
    for (const Request& earlier : requests) {
        if (machine::lower_case(earlier.label) != label) continue;
        if (machine::lower_case(earlier.name) == machine::lower_case(request.name)) return;
        malformed("two different events are both called " + in_quotes(request.label) + ". Rename one");
    }
    if (requests.size() == kMostRequests) malformed("too many events: the limit is 32");
    requests.push_back(request);
}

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

void add_line(std::vector<Request>& requests, std::string_view line, const std::string& place) {
    const std::vector<std::string_view> words = machine::split(line, kSeparators);
    if (machine::trimmed(line).starts_with("sep=")) return;                         // Excel's
    if (words.size() >= 3 && machine::lower_case(words.back()) == "umask") return;  // a header
    if (is_labelled(line, words)) {
        const auto event = words.end() - 2;
        std::string label(words.front());
        for (auto word = words.begin() + 1; word != event; ++word) label.append(" ").append(*word);
        const uint64_t umask = hex_field(event[1]).value_or(0);
        return add_request(requests, {label, raw_name(hex_field(event[0]).value_or(0), umask, place)});
    }
    for (bool first = true; skip_separators(line); first = false) {
        const std::string name = take_name(line);
        if (!first && hex_field(name)) {
            malformed(place + ": expected an event's name, or 'label event umask' with both numbers in hex");
        }
        add_request(requests, {name, name, place});
    }
}

std::string read_event_file(const std::string& path) {
    const auto close = [](FILE* file) { std::fclose(file); };
    const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "re"));
    std::string text(kLongestList + 1, '\0');
    if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
    if (!file || std::ferror(file.get()) != 0) {
        malformed("can't read the event file " + in_quotes(path) + ": " + std::strerror(errno));
    }
    return text;
}

}  // namespace

std::vector<Request> parse_event_file(std::string_view text, const std::string& origin) {
    const std::string file = "the event file " + in_quotes(origin);
    if (text.size() > kLongestList) malformed(file + " is over 1 MiB. It should have one event a line");
    if (text.find('\0') != std::string_view::npos) malformed(file + " is UTF-16 or binary. Save it as UTF-8 text");
    const std::string plain = plain_text(text);
    std::vector<Request> requests;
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
    if (requests.empty()) malformed(file + " names no event");
    return requests;
}

std::vector<Request> parse_event_list(std::string_view list) {
    const std::string plain = plain_text(list);
    std::vector<Request> requests;
    for (std::string_view rest = plain; skip_separators(rest);) {
        if (rest.starts_with('#')) {
            rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
        } else if (rest.starts_with('@')) {
            const size_t end = std::min(rest.find_first_of(",\n"), rest.size());
            const std::string path(machine::trimmed(rest.substr(1, end - 1)));
            for (const Request& request : parse_event_file(read_event_file(path), path)) add_request(requests, request);
            rest.remove_prefix(end);
        } else {
            const std::string name = take_name(rest);
            add_request(requests, {name, name});
        }
    }
    if (requests.empty()) malformed("the event list names no event. 'strobo events' lists them");
    return requests;
}

}  // namespace strobo::events

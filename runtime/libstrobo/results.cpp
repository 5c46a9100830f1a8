#include "runtime/libstrobo/results.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cwchar>
#include <functional>
#include <map>

#include "runtime/hosted/exact_counts/derived.h"

namespace strobo::regions {
namespace {

using Strings = std::vector<std::string>;

/// Valid UTF-8 that a terminal only displays. Anything else becomes \xNN.
std::string shown(std::string_view text, size_t* cells = nullptr) {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t previous = uselocale(utf8);
    std::string result;
    while (!text.empty()) {
        std::mbstate_t state{};
        wchar_t code = 0;
        const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
        const bool overrides_direction = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
        const int width = bytes > text.size() || overrides_direction ? -1 : wcwidth(code);
        char escape[sizeof "\\xNN"];
        std::snprintf(escape, sizeof escape, "\\x%02x", static_cast<unsigned char>(text.front()));
        result += width < 0 ? escape : text.substr(0, bytes);
        text.remove_prefix(width < 0 ? 1 : bytes);
        if (cells != nullptr) *cells += width < 0 ? sizeof escape - 1 : width;
    }
    uselocale(previous);
    return result;
}

std::string joined(const Strings& parts, const char* separator) {
    std::string text;
    for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
    return text;
}

/// Unlike printf, it writes a decimal point whatever the program's locale.
std::string digits(double value, std::chars_format format, int precision) {
    char text[400];
    return {text, std::to_chars(text, text + sizeof text, value, format, precision).ptr};
}

struct Field {
    enum class Kind : uint8_t { count, seconds, share, number };
    std::string group, key, heading;
    Kind kind;
    std::vector<std::optional<double>> values;  ///< By row.

    [[nodiscard]] std::string exact(size_t row, const char* missing) const {
        if (!values[row]) return missing;
        return kind == Kind::count ? std::to_string(std::llround(*values[row]))
                                   : digits(*values[row], std::chars_format::general, 9);
    }

    [[nodiscard]] std::string readable(size_t row) const {
        if (!values[row]) return "";
        if (kind == Kind::seconds) return digits(*values[row], std::chars_format::fixed, 6);
        if (kind == Kind::share) return digits(*values[row] * 100, std::chars_format::fixed, 1) + "%";
        if (kind == Kind::number) return digits(*values[row], std::chars_format::general, 3);
        std::string text = exact(row, "");
        for (size_t at = text.size(); at > 3;) text.insert(at -= 3, ",");
        return text;
    }
};

std::vector<Field> fields_of(const Results& results) {
    using Kind = Field::Kind;
    std::vector<Field> fields;
    const auto add = [&](Field field, const std::function<std::optional<double>(const Totals&)>& value_of) {
        for (const Results::Row& row : results.rows) field.values.push_back(value_of(row.totals));
        fields.push_back(std::move(field));
    };
    const auto seconds = [](const Totals& totals, int64_t nanoseconds) {
        return totals.calls > 0 ? std::optional(static_cast<double>(nanoseconds) * 1e-9) : std::nullopt;
    };
    add({"", "calls", "calls", Kind::count}, [](const Totals& totals) { return static_cast<double>(totals.calls); });
    add({"", "wall_seconds", "wall s", Kind::seconds}, [&](const Totals& all) { return seconds(all, all.wall_ns); });
    add({"", "cpu_seconds", "CPU s", Kind::seconds}, [&](const Totals& all) { return seconds(all, all.cpu_ns); });
    Strings names;
    for (const auto& [name, unit, problem] : results.events) {
        add({"events", name, unit.empty() || name.ends_with(unit) ? name : name + " " + unit, Kind::count},
            [&](const Totals& totals) { return totals.events[names.size()]; });
        names.push_back(name);
    }
    for (const auto& metric : derived_metrics(names, exact::Subject::region)) {
        add({"metrics", metric.key(), metric.heading(), metric.share() ? Kind::share : Kind::number},
            [&](const Totals& totals) {
                exact::Sums sums{totals.events, static_cast<double>(totals.wall_ns) * 1e-9};
                for (size_t event = 0; event < names.size(); event++) {
                    if (sums.events[event] && results.events[event].unit == kMicrojoules) *sums.events[event] *= 1e-6;
                }
                return metric.of(sums);
            });
    }
    return fields;
}

std::string host() {
    utsname system{};
    uname(&system);
    return system.nodename;
}

std::string path_of(const Region& region) {
    std::string path = region.name;
    for (const Region* outer = region.parent; outer != nullptr; outer = outer->parent)
        path.insert(0, outer->name + "/");
    return path;
}

std::string json_string(std::string_view raw) {
    std::string text = "\"";
    for (const char letter : shown(raw)) text.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
    return text + '"';
}

std::string json_member(const std::string& key, const std::string& value) { return json_string(key) + ":" + value; }
std::string json_object(const Strings& members) { return "{" + joined(members, ",") + "}"; }

std::string json_strings(Strings texts) {
    for (std::string& text : texts) text = json_string(text);
    return "[" + joined(texts, ",") + "]";
}

std::string as_json(const Results& results, const std::vector<Field>& fields) {
    Strings rows;
    for (const auto& [region, depth, totals] : results.rows) {
        std::map<std::string, Strings> groups{{"events", {}}, {"metrics", {}}};
        groups[""] = {json_member("name", json_string(region->name)),
                      json_member("path", json_string(path_of(*region))), json_member("depth", std::to_string(depth)),
                      json_member("scope", json_string(name_of(region->scope)))};
        for (const Field& field : fields)
            groups[field.group].push_back(json_member(field.key, field.exact(rows.size(), "null")));
        for (const char* group : {"events", "metrics"})
            groups[""].push_back(json_member(group, json_object(groups[group])));
        rows.push_back(json_object(groups[""]));
    }
    Strings missing;
    Strings units;
    for (const auto& [name, unit, problem] : results.events) {
        if (!problem.empty()) missing.push_back(json_member(name, json_string(problem)));
        if (!unit.empty()) units.push_back(json_member(name, json_string(unit)));
    }
    return json_object({R"("schema":1,"by":"region")", json_member("host", json_string(host())),
                        json_member("pid", std::to_string(getpid())),
                        json_member("rank", results.rank ? std::to_string(*results.rank) : "null"),
                        json_member("rows", "[" + joined(rows, ",") + "]"), json_member("units", json_object(units)),
                        json_member("missing", json_object(missing)), json_member("notes", json_strings(results.notes)),
                        json_member("warnings", json_strings(results.warnings))}) +
           '\n';
}

std::string csv_string(std::string_view raw) {
    std::string text = shown(raw);
    // Spreadsheets run a cell that starts with one of these.
    if (!text.empty() && text.find_first_of("=+-@") == text.find_first_not_of(' ')) text.insert(0, "'");
    if (text.find_first_of(",;\"") == std::string::npos) return text;
    for (size_t at = 0; (at = text.find('"', at)) != std::string::npos; at += 2) text.insert(at, 1, '"');
    return '"' + text + '"';
}

std::string as_csv(const Results& results, const std::vector<Field>& fields, bool headings) {
    std::string text;
    if (headings) {
        text = "host,pid,rank,name,path,depth,scope";
        for (const Field& field : fields)
            text += ',' + csv_string((field.group.empty() ? "" : field.group + '.') + field.key);
        text += ",notes\n";
    }
    for (size_t row = 0; row < results.rows.size(); row++) {
        const auto& [region, depth, totals] = results.rows[row];
        Strings cells{
            csv_string(host()),       std::to_string(getpid()),     results.rank ? std::to_string(*results.rank) : "",
            csv_string(region->name), csv_string(path_of(*region)), std::to_string(depth),
            name_of(region->scope)};
        for (const Field& field : fields) cells.push_back(field.exact(row, ""));
        cells.push_back(row == 0 ? csv_string(joined(results.notes, "; ")) : "");
        text += joined(cells, ",") + '\n';
    }
    return text;
}

void add_column(Strings& lines, Strings cells, bool left) {
    std::vector<size_t> widths(cells.size());
    for (size_t row = 0; row < cells.size(); row++) cells[row] = shown(cells[row], &widths[row]);
    const size_t widest = std::ranges::max(widths);
    for (size_t row = 0; row < cells.size(); row++) {
        const std::string padding(widest - widths[row], ' ');
        lines[row] += left ? cells[row] + padding : "  " + padding + cells[row];
    }
}

std::string as_text(const Results& results, const std::vector<Field>& fields) {
    constexpr size_t kDeepestIndent = 20;
    Strings cells{"region"};
    for (const auto& [region, depth, totals] : results.rows) {
        std::string& cell = cells.emplace_back(2 * std::min(depth, kDeepestIndent), ' ').append(region->name);
        if (region->scope != STROBO_SCOPE_THREAD) cell.append(" (").append(name_of(region->scope)).append(")");
    }
    Strings lines(cells.size());
    add_column(lines, cells, true);
    for (const Field& field : fields) {
        if (std::ranges::count(field.values, std::optional<double>()) == std::ssize(field.values)) continue;
        cells = {field.heading};
        for (size_t row = 0; row < results.rows.size(); row++) cells.push_back(field.readable(row));
        add_column(lines, cells, false);
    }
    for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
    if (results.rows.empty()) lines = {"No region has begun."};
    lines.insert(lines.begin(), "Regions of process " + std::to_string(getpid()) + " on " + shown(host()) +
                                    (results.rank ? ", rank " + std::to_string(*results.rank) : ""));
    for (const std::string& note : results.notes) lines.push_back("Note: " + shown(note));
    for (const std::string& warning : results.warnings) lines.push_back(shown(warning));
    std::map<std::string, Strings> by_problem;
    for (const auto& [name, unit, problem] : results.events) {
        if (!problem.empty()) by_problem[problem].push_back(name);
    }
    for (const auto& [problem, names] : by_problem) {
        lines.push_back(shown("Not counted: " + joined(names, ", ") + ": " + problem + "."));
    }
    return joined(lines, "\n") + '\n';
}

}  // namespace

std::string format_results(const Results& results, strobo_format format, bool first) {
    const std::vector<Field> fields = fields_of(results);
    if (format == STROBO_FORMAT_JSON) return as_json(results, fields);
    return format == STROBO_FORMAT_CSV ? as_csv(results, fields, first) : as_text(results, fields);
}

}  // namespace strobo::regions

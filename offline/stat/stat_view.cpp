#include "offline/stat/stat_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/stat/layout.h"
#include "offline/table/text.h"

namespace strobo::stat {
namespace {

using Json = nlohmann::ordered_json;
using table::Cell;
using table::or_missing;
using table::Table;
using table::Unit;

const char* name_of(Split split) {
    constexpr std::array kNames{"program", "system", "socket", "cpu", "box"};
    return kNames.at(static_cast<size_t>(split));
}

std::string host_name() {
    utsname system{};
    uname(&system);
    return system.nodename;
}

bool is_whole(const events::Event& event) { return event.unit.empty() || event.unit == "bytes"; }

Cell count_cell(const events::Event& event, std::optional<double> count) {
    return count && is_whole(event) ? Cell(int64_t{std::llround(*count)}) : or_missing(count);
}

Unit unit_of(const exact::DerivedMetric& metric) { return metric.share() ? Unit::share : Unit::number; }

/// One row, of what getrusage says beyond the events.
Table usage_table(const rusage& usage) {
    constexpr int64_t kKibibyte = 1024;
    constexpr int64_t kBlockBytes = 512;
    Table table{.rows = {{}}};
    const auto add = [&](const char* key, const char* heading, Cell cell) {
        table.columns.push_back(
            {key, heading, std::holds_alternative<double>(cell) ? Unit::seconds : Unit::count, "usage"});
        table.rows.front().push_back(std::move(cell));
    };
    add("user_seconds", "user seconds", seconds_of(usage.ru_utime));
    add("system_seconds", "system seconds", seconds_of(usage.ru_stime));
    add("max_rss_bytes", "peak resident bytes", usage.ru_maxrss > 0 ? Cell(usage.ru_maxrss * kKibibyte) : Cell());
    add("minor_faults", "minor faults", usage.ru_minflt);
    add("major_faults", "major faults", usage.ru_majflt);
    add("voluntary_switches", "voluntary switches", usage.ru_nvcsw);
    add("involuntary_switches", "involuntary switches", usage.ru_nivcsw);
    add("storage_read_bytes", "bytes read from storage", usage.ru_inblock * kBlockBytes);
    add("storage_written_bytes", "bytes written to storage", usage.ru_oublock * kBlockBytes);
    return table;
}

void add_line(Table& listing, const std::string& name, const Cell& cell, Unit unit, const std::string& note = "") {
    if (std::holds_alternative<table::Missing>(cell)) return;
    listing.rows.push_back({cell_text(cell, unit), name, note});
}

Table empty_listing() { return {{{"", "figure", Unit::integer}, {"", "name"}, {"", "note"}}}; }

std::string without_headings(const Table& listing) {
    const std::string text = to_text(listing);
    return text.substr(text.find('\n') + 1);
}

}  // namespace

StatView::StatView(const Session& session, Split split, std::vector<exact::DerivedMetric> metrics,
                   const StatOptions& options, table::Style style)
    : session_(session), split_(split), metrics_(std::move(metrics)), options_(options), style_(style) {}

Table StatView::table_of(const Figures& figures, std::optional<double> time) const {
    std::vector<Place> places = figures.rows;
    places.push_back(figures.total);
    Table table{.rows = std::vector<table::Row>(places.size())};
    const auto add = [&](table::Column column, const std::function<Cell(const Place&)>& cell_of) {
        table.columns.push_back(std::move(column));
        for (size_t row = 0; row < places.size(); row++) table.rows[row].push_back(cell_of(places[row]));
    };
    if (time || (options_.schedule.interval && options_.format == "csv")) {
        add({"time", "time", Unit::seconds}, [&](const Place& /*any*/) { return or_missing(time); });
    }
    add({"name", figures.rows.empty() ? "" : name_of(split_)}, [](const Place& place) { return place.name; });
    if (split_ == Split::cpu || split_ == Split::box) {
        add({"socket", "socket", Unit::integer}, [](const Place& place) { return or_missing(place.socket); });
    }
    if (split_ == Split::cpu) add({"core"}, [](const Place& place) { return or_missing(place.core); });
    add({"seconds"}, [](const Place& place) { return place.sums.seconds; });
    add({"cpu_seconds", "CPU s", Unit::seconds}, [](const Place& place) { return or_missing(place.sums.cpu_seconds); });
    for (size_t index = 0; index < session_.wanted().size(); index++) {
        const events::Event& event = session_.wanted()[index].event;
        const std::string heading = is_whole(event) ? event.name : event.name + " " + event.unit;
        add({event.name, heading, is_whole(event) ? Unit::count : Unit::number, "events"},
            [&](const Place& place) { return count_cell(event, place.sums.events[index]); });
    }
    for (const exact::DerivedMetric& metric : metrics_) {
        add({metric.key(), metric.heading(), unit_of(metric), "metrics"},
            [&](const Place& place) { return or_missing(metric.of(place.sums)); });
    }
    for (size_t index = 0; index < session_.wanted().size() && options_.format == "json"; index++) {
        add({session_.wanted()[index].event.name, "", Unit::share, "counted_share"},
            [&](const Place& place) { return or_missing(place.counted_shares[index]); });
    }
    if (options_.format == "csv") {
        const std::string sources = fmt::format("{}", fmt::join(session_.source_names(), "+"));
        add({"source"}, [&](const Place& /*any*/) { return Cell(sources); });
    }
    return table;
}

Json StatView::json_of(const Figures& figures) const {
    Json rows = to_json(table_of(figures));
    Json totals = rows.back();
    rows.erase(rows.size() - 1);
    for (const char* key : {"name", "socket", "core"}) totals.erase(key);
    return {{"totals", totals}, {"rows", rows}};
}

std::string StatView::interval(double time, const Figures& figures) {
    remarks_.note(figures);
    if (options_.format == "csv") return to_csv(table_of(figures, time), !std::exchange(begun_, true));
    if (options_.format == "json") {
        Json element = {{"time", time}};
        element.update(json_of(figures));
        return json_.element(element);
    }
    if (figures.rows.empty()) return series_text(table_of(figures, time));
    return (std::exchange(begun_, true) ? "\n" : "") + compact_text(table_of(figures, time), 2, style_);
}

std::string StatView::series_text(Table table) {
    // A row of wide figures, which is not printed, keeps the columns in line from one interval to the next.
    table::Row& wide = table.rows.emplace_back(table.rows.front());
    for (size_t index = 0; index < wide.size(); index++) {
        if (!std::holds_alternative<table::Missing>(wide[index]) || shown_.contains(index)) {
            shown_.insert(index);
            wide[index] = table.columns[index].unit == Unit::count ? Cell(int64_t{99'999'999'999}) : Cell("99999.9");
        }
    }
    std::string text = compact_text(table, 1, {.color = style_.color});
    const auto start_of_last_line = [&] { return text.rfind('\n', text.size() - 2) + 1; };
    text.resize(start_of_last_line());
    const std::string headings = text.substr(0, start_of_last_line());
    begun_ = true;
    return std::exchange(last_headings_, headings) == headings ? text.substr(headings.size()) : text;
}

std::string StatView::summary(const Figures& figures, const Ending& ending) {
    remarks_.note(figures);
    if (options_.format == "json") return json_.end(json_summary(figures, ending));
    if (options_.format == "text") return (begun_ ? "\n" : "") + text_summary(figures, ending);
    Table table = table_of(figures);
    if (ending.usage && !begun_) {
        const Table usage = usage_table(*ending.usage);
        std::ranges::copy(usage.columns, std::back_inserter(table.columns));
        std::ranges::copy(usage.rows.front(), std::back_inserter(table.rows.back()));
        for (table::Row& row : table.rows) row.resize(table.columns.size());
    }
    return to_csv(table, !begun_);
}

Json StatView::json_summary(const Figures& figures, const Ending& ending) const {
    Json document = {{"schema", 1}, {"by", name_of(split_)}, {"host", host_name()}};
    document["rank"] = ending.rank ? Json(*ending.rank) : Json();
    document["command"] = options_.command;
    document["exit_status"] = options_.command.empty() ? Json() : Json(ending.status);
    document["user_mode_only"] = session_.user_mode_only();
    remarks_.add_to(document);
    document["units"] = Json::object();
    for (const exact::Wanted& wanted : session_.wanted()) {
        if (!wanted.event.unit.empty()) document["units"][wanted.event.name] = wanted.event.unit;
    }
    document.update(json_of(figures));
    if (ending.usage) document["totals"].update(to_json(usage_table(*ending.usage)).front());
    return document;
}

std::string StatView::title(const Ending& ending) const {
    const std::string command = table::printable(fmt::format("{}", fmt::join(options_.command, " ")));
    std::string text = split_ == Split::program ? command : "Node " + table::printable(host_name());
    if (split_ != Split::program && !command.empty()) text += ", while running " + command;
    if (ending.rank) text += fmt::format(" (rank {})", *ending.rank);
    if (ending.status != 0 && !command.empty()) text += fmt::format(", which ended with status {}", ending.status);
    return style_.bold(text) + "\n\n";
}

std::string StatView::note_on(size_t event, const Place& total) const {
    constexpr double kNearlyAlways = 0.9995;
    const exact::Wanted& wanted = session_.wanted()[event];
    std::vector<std::string> notes;
    if (wanted.event.name.ends_with("-clock")) notes.emplace_back("nanoseconds");
    if (!wanted.event.unit.empty() && !wanted.event.name.ends_with(wanted.event.unit))
        notes.push_back(wanted.event.unit);
    if (split_ == Split::program && is_uncore(wanted)) notes.emplace_back("of the whole node");
    if (const double share = total.counted_shares[event].value_or(1); share < kNearlyAlways) {
        notes.push_back(fmt::format("from {} of the time", cell_text(share, Unit::share)));
    }
    return fmt::format("{}", fmt::join(notes, ", "));
}

Table StatView::listing(const Place& total) const {
    Table listing = empty_listing();
    for (size_t index = 0; index < session_.wanted().size(); index++) {
        const events::Event& event = session_.wanted()[index].event;
        const Cell count = count_cell(event, total.sums.events[index]);
        add_line(listing, event.name, count, is_whole(event) ? Unit::count : Unit::number, note_on(index, total));
        if (!total.sums.events[index] && remarks_.problem(index).empty()) {
            listing.rows.push_back({Cell(), event.name, "never had a counter; count fewer events, or for longer"});
        }
    }
    listing.rows.emplace_back(listing.columns.size());
    for (const exact::DerivedMetric& metric : metrics_) {
        add_line(listing, metric.heading(), or_missing(metric.of(total.sums)), unit_of(metric));
    }
    add_line(listing, "active CPU seconds", or_missing(total.sums.cpu_seconds), Unit::seconds);
    return listing;
}

std::string StatView::text_summary(const Figures& figures, const Ending& ending) const {
    std::string text = title(ending);
    Table lines = empty_listing();
    if (figures.rows.empty()) {
        lines = listing(figures.total);
    } else {
        text += compact_text(table_of(figures), 1, style_) + '\n';
        for (size_t index = 0; index < session_.wanted().size(); index++) {
            const double share = figures.total.counted_shares[index].value_or(1);
            if (share < 1)
                add_line(lines, session_.wanted()[index].event.name, share, Unit::share, "of the time, at least");
        }
    }
    add_line(lines, "elapsed seconds", figures.total.sums.seconds, Unit::seconds);
    if (ending.usage) {
        lines.rows.emplace_back(lines.columns.size());
        const Table usage = usage_table(*ending.usage);
        for (size_t index = 0; index < usage.columns.size(); index++) {
            add_line(lines, usage.columns[index].heading, usage.rows.front()[index], usage.columns[index].unit,
                     index == 0 && split_ != Split::program ? "this and the rest are the program's own" : "");
        }
    }
    return text + without_headings(lines) + '\n' + remarks_.text();
}

}  // namespace strobo::stat

#include "offline/stat/clocks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/stat/layout.h"
#include "offline/stat/remarks.h"

namespace strobo::stat {
namespace {

using table::Cell;
using table::Unit;

/// A frequency is a ratio of two differences, so even a single reading takes a moment.
constexpr std::chrono::milliseconds kSingleReading{250};
constexpr std::array kClockEvents{exact::kAperfEvent, exact::kMperfEvent, exact::kTscEvent};
/// The table's columns before the figures.
constexpr size_t kPlaceColumns = 3;

table::Table clock_table(const Figures& figures) {
    static const auto metrics = derived_metrics({kClockEvents.begin(), kClockEvents.end()}, exact::Subject::node);
    table::Table table{{{"name", "cpu"},
                        {"socket", "socket", Unit::integer},
                        {"core", "core", Unit::integer},
                        {"aperf", "APERF", Unit::count},
                        {"mperf", "MPERF", Unit::count},
                        {"tsc", "TSC", Unit::count}}};
    for (const auto& metric : metrics) {
        table.columns.push_back({metric.key(), metric.heading(), metric.share() ? Unit::share : Unit::number});
    }
    std::vector<Place> places = figures.rows;
    places.push_back(figures.total);
    for (const Place& place : places) {
        table::Row row{place.name, table::or_missing(place.socket), table::or_missing(place.core)};
        for (const auto& count : place.sums.events) {
            Cell& cell = row.emplace_back();
            if (count) cell = int64_t{std::llround(*count)};
        }
        for (const auto& metric : metrics) row.push_back(table::or_missing(metric.of(place.sums)));
        table.rows.push_back(std::move(row));
    }
    return table;
}

std::string terse_header(const table::Table& table) {
    std::string line = "time seconds source";
    for (const table::Row& row : table.rows) {
        const auto& name = std::get<std::string>(row.front());
        for (size_t column = kPlaceColumns; column < row.size(); column++) {
            line += fmt::format(" {}{}.{}", name == "total" ? "" : "cpu", name, table.columns[column].key);
        }
    }
    return line + '\n';
}

std::string terse_figures(const table::Table& table) {
    std::string line;
    for (const table::Row& row : table.rows) {
        for (const Cell& cell : std::span(row).subspan(kPlaceColumns)) {
            const auto* real = std::get_if<double>(&cell);
            const std::string text = real != nullptr ? fmt::format("{:.4f}", *real) : cell_text(cell, Unit::integer);
            line += ' ' + (text.empty() ? "NA" : text);
        }
    }
    return line + '\n';
}

class ClocksView {
public:
    ClocksView(const Session& session, std::string format, table::Style style)
        : session_(session), format_(std::move(format)), style_(style) {}

    std::string reading(const Figures& figures) {
        remarks_.note(figures);
        const bool first = !std::exchange(begun_, true);
        const double time = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
        const double seconds = figures.total.sums.seconds;
        const std::string source = fmt::format("{}", fmt::join(session_.source_names(), "+"));
        table::Table table = clock_table(figures);
        if (format_ == "terse") {
            return (first ? terse_header(table) : "") + fmt::format("{:.3f} {:.6f} {}", time, seconds, source) +
                   terse_figures(table);
        }
        if (format_ == "json") {
            nlohmann::ordered_json rows = to_json(table);
            nlohmann::ordered_json totals = rows.back();
            rows.erase(rows.size() - 1);
            for (size_t column = 0; column < kPlaceColumns; column++) totals.erase(table.columns[column].key);
            return json_.element({{"time", time}, {"seconds", seconds}, {"totals", totals}, {"rows", rows}});
        }
        if (format_ == "csv") {
            table.columns.insert(table.columns.begin(), {{"time"}, {"seconds"}, {"source"}});
            for (auto& row : table.rows) row.insert(row.begin(), {fmt::format("{:.3f}", time), seconds, source});
            return to_csv(table, first);
        }
        const bool by_ticks = !figures.total.sums.events[1] && figures.total.sums.cpu_seconds;
        const std::string remarks = remarks_.text() + (by_ticks ? "The busy share is from /proc/stat.\n" : "");
        return fmt::format("{}\nOver {:.2f} s:\n{}", first ? remarks : "", seconds, compact_text(table, 1, style_));
    }

    [[nodiscard]] std::string end() const {
        if (format_ != "json") return "";
        nlohmann::ordered_json document = {{"schema", 1}};
        remarks_.add_to(document);
        return json_.end(document);
    }

private:
    const Session& session_;
    Remarks remarks_{session_};
    std::string format_;
    table::Style style_;
    JsonSeries json_{"readings"};
    bool begun_ = false;
};

}  // namespace

int run_clocks(const ClocksOptions& options) {
    Setup setup{
        resolve_wanted(fmt::format("{}", fmt::join(kClockEvents, ",")), exact::Subject::node, events::Catalog()),
        options.sources};
    for (exact::Wanted& wanted : setup.wanted) wanted.event.optional = true;
    Watch watch({});
    Session session(std::move(setup));
    Output output(options.output, stdout);
    ClocksView view(session, options.format, output.style());
    const bool gaps = session.channels().size() < kClockEvents.size() * session.topology().cpus.size();
    if (gaps && (options.format == "terse" || options.format == "csv"))
        std::fputs(Remarks(session).text().c_str(), stderr);

    Schedule schedule{.interval = options.interval.value_or(kSingleReading), .readings = options.count};
    if (!options.interval && !options.count) schedule.readings = 1;
    follow(session, watch, schedule, session.take(), [&](const Snapshot& before, const Snapshot& after) {
        output.write(view.reading(figures_between(session, Split::cpu, before, after)));
        output.check();
    });
    output.write(view.end());
    output.check();
    watch.die_alike();
    return 0;
}

}  // namespace strobo::stat

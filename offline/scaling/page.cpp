#include "offline/scaling/page.h"

#include <fmt/core.h>
#include <algorithm>

#include "offline/scaling/chart.h"
#include "offline/scaling/tables.h"
#include "offline/scaling/verdict.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::scaling {
namespace {

constexpr char kHead[] = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>strobo scaling</title>
<style>
:root { color-scheme: light dark; --page: #f3f4f7; --card: #fff; --line: #e0e3ea; --text: #1b2130; --muted: #5c6578; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1218; --card: #181c25; --line: #2a303d; --text: #e6e9f0; --muted: #9aa4b8; }
}
* { font-variant-ligatures: none; }
body { max-width: 1280px; margin: 0 auto; padding: 16px; background: var(--page); color: var(--text);
       font: 14px/1.45 Inter, system-ui, sans-serif; font-variant-numeric: tabular-nums; }
section { margin-bottom: 14px; padding: 14px 18px; overflow-x: auto; background: var(--card);
          border: 1px solid var(--line); border-radius: 8px; }
h1 { margin: 0 0 12px; font-size: 18px; }
h2, figcaption { margin: 0 0 8px; font-size: 15px; font-weight: 600; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 4px 16px; margin: 0; }
dd { margin: 0; overflow-wrap: anywhere; }
dt, th, p { color: var(--muted); font-weight: 500; }
p { margin: 8px 0 0; }
table { border-collapse: collapse; }
th, td { padding: 4px 10px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap; }
.words { max-width: 48em; overflow: hidden; text-align: left; text-overflow: ellipsis; }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 16px; }
figure { margin: 0; }
text { fill: var(--muted); font-size: 12px; }
.grid { stroke: var(--line); }
polyline { fill: none; stroke: var(--colour); stroke-width: 2; }
circle { fill: var(--colour); }
.job polyline, .line:hover polyline { stroke-width: 3.5; }
.ideal polyline { stroke-width: 1.5; stroke-dasharray: 5 4; }
.ideal circle { display: none; }
ul { display: flex; flex-wrap: wrap; gap: 4px 20px; margin: 10px 0 0; padding: 0; list-style: none; }
li { overflow-wrap: anywhere; }
li::before { content: ""; display: inline-block; width: 20px; margin: 0 6px 3px 0; border-top: 3px solid var(--colour); }
li.ideal::before { border-top: 2px dashed var(--colour); }
.job { --colour: var(--text); }
.ideal { --colour: var(--muted); }
.row0 { --colour: #e0563a; }
.row1 { --colour: #4a86e8; }
.row2 { --colour: #2fa79b; }
.row3 { --colour: #d9a520; }
.row4 { --colour: #a673e0; }
.row5 { --colour: #e56fb5; }
</style>
<h1>strobo scaling</h1>
)";

std::string header_html(const Study& study) {
    std::string html = "<section><dl>\n";
    std::string previous;
    for (const auto& line : header_of(study)) {
        html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", line.label == previous ? "" : line.label, html_text(line.text));
        previous = line.label;
    }
    return html + "</dl></section>\n";
}

std::string table_html(const table::Table& figures, bool full_names) {
    const auto row_html = [&](const char* tag, const auto& text_of) {
        std::string html = "<tr>";
        for (size_t index = 0; index < figures.columns.size(); ++index) {
            const table::Column& column = figures.columns[index];
            if (column.heading.empty()) continue;
            html += fmt::format("<{0}{1}>{2}</{0}>", tag, holds_words(column.unit) ? R"( class="words")" : "",
                                html_text(text_of(column, index)));
        }
        return html + "</tr>\n";
    };
    std::string html = "<table>\n" + row_html("th", [](const table::Column& column, size_t) { return column.heading; });
    for (const table::Row& row : figures.rows) {
        html += row_html("td", [&](const table::Column& column, size_t index) {
            const std::string text = table::cell_text(row[index], column.unit);
            return column.unit == table::Unit::symbol && !full_names ? table::without_template_arguments(text) : text;
        });
    }
    return html + "</table>\n";
}

/// The job's line, and those of the first rows that take a real share of its time at some size.
std::vector<Chart::Line> lines_of(const Study& study,
                                  const std::function<std::optional<double>(const Curve&, size_t)>& value_of) {
    constexpr size_t kMostRows = 6;
    constexpr double kLeastShare = 0.02;
    std::vector<Chart::Line> lines;
    const auto add = [&](const Curve& curve, const std::string& name, const std::string& style) {
        Chart::Line& line = lines.emplace_back(Chart::Line{name, style});
        for (size_t size = 0; size < study.sizes.size(); ++size) line.values.push_back(value_of(curve, size));
    };
    add(study.job, study.job_is_elapsed ? "The job" : "All that is selected", "job");
    for (const Curve& row : study.rows) {
        const auto matters = [&](size_t size) {
            return row.points[size].seconds >= kLeastShare * study.job.points[size].seconds;
        };
        if (lines.size() <= kMostRows && row.points.back().tested && (matters(0) || matters(study.sizes.size() - 1)))
            add(row, table::without_template_arguments(row.name), fmt::format("row{}", lines.size() - 1));
    }
    return lines;
}

std::string charts_html(const Study& study) {
    constexpr double kHighestEfficiency = 2;
    Chart speedup{.title = "Speed-up", .logarithmic = true};
    Chart efficiency{.title = "Efficiency", .unit = table::Unit::share, .ceiling = kHighestEfficiency};
    Chart seconds{.title = "Seconds", .unit = table::Unit::seconds};
    speedup.lines = lines_of(study, [&](const Curve& curve, size_t size) { return study.speedup(curve, size); });
    efficiency.lines = lines_of(study, [](const Curve& curve, size_t size) { return curve.points[size].efficiency(); });
    seconds.lines = lines_of(study, [](const Curve& curve, size_t size) { return curve.points[size].seconds; });

    std::string html = R"(<section><div class="charts">)";
    for (Chart* chart : {&speedup, &efficiency, &seconds}) {
        chart->axis = study.axis();
        Chart::Line& ideal = chart->lines.emplace_back(Chart::Line{"Perfect scaling", "ideal"});
        for (size_t size = 0; size < study.sizes.size(); ++size) {
            chart->places.push_back({study.short_label(size), study.ideal_speedup(size)});
            const double perfect = chart == &speedup ? study.ideal_speedup(size) : 1;
            ideal.values.emplace_back(chart == &seconds ? study.job.points[size].ideal_seconds : perfect);
        }
        html += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", chart->title, svg_of(*chart));
    }
    html += "</div><ul>\n";
    for (const Chart::Line& line : seconds.lines)
        html += fmt::format("<li class=\"{}\">{}</li>\n", line.style, html_text(line.name));
    return html + "</ul></section>\n";
}

}  // namespace

std::string page_of(const Study& study, const table::Table& rows, const std::vector<std::string>& footnotes,
                    bool full_names) {
    std::string html = kHead + header_html(study) + charts_html(study);
    html += "<section><h2>The job</h2>\n" + table_html(size_table(study), full_names) + "</section>\n";
    html += fmt::format("<section><h2>By {}</h2>\n{}", study.by, table_html(rows, full_names));
    for (const std::string& footnote : footnotes) html += "<p>" + html_text(footnote) + "</p>\n";
    return html + "</section>\n</html>\n";
}

}  // namespace strobo::scaling

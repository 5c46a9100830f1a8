#include <algorithm>
#include <nlohmann/json.hpp>
#include <ostream>

#include "offline/export/exports.h"
#include "offline/export/page/page_data.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::exports {
namespace {

const char* const kPageTemplate =
#include "page_template.inc"
    ;

page::Json metrics_data(const page::Context& context) {
    page::Json metrics = page::Json::array();
    for (const profile::MetricId metric : context.metrics) {
        const profile::Metric& about = context.selection.about(metric);
        metrics.push_back({{"name", table::printable(about.name)},
                           {"unit", analysis::style_of(about).name},
                           {"combine", analysis::combine_name(about)},
                           {"byDeltas", about.by_deltas},
                           {"callersEstimated", context.selection.estimates_stacks(metric)}});
    }
    return metrics;
}

page::Json page_data(const analysis::Selection& selection) {
    page::Context context(selection);
    const page::Lanes lanes = page::lanes_of(selection);
    page::Json data = {{"metrics", metrics_data(context)},
                       {"metric", std::ranges::find(context.metrics, selection.metric()) - context.metrics.begin()},
                       {"summary", page::summary_data(context)},
                       {"table", page::table_data(context)},
                       {"tree", page::tree_data(context)},
                       {"source", page::source_data(context)},
                       {"assembly", page::assembly_data(context)},
                       {"lanes", page::lanes_data(context, lanes)},
                       {"heat", page::heat_data(context, lanes)},
                       {"timeline", page::timeline_data(context, lanes)},
                       {"matrix", page::matrix_data(context)}};
    data["functions"] = context.listed_functions();
    return data;
}

/// Only a "<" can end a script element, or change how the browser looks for its end.
void write_within_script(std::string_view json, std::ostream& out) {
    for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
        out << json.substr(0, at) << "\\u003c";
        json.remove_prefix(at + 1);
    }
    out << json;
}

}  // namespace

void write_html(const analysis::Selection& selection, std::ostream& out) {
    constexpr std::string_view kPlaceOfData = "PROFILE_DATA";
    const std::string json = table::json_text(page_data(selection), -1);
    const std::string_view page = kPageTemplate;
    const size_t place = page.find(kPlaceOfData);
    out << page.substr(0, place);
    write_within_script(json, out);
    out << page.substr(place + kPlaceOfData.size());
}

}  // namespace strobo::exports

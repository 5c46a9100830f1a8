#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/analysis/labels.h"
#include "offline/export/page/page_data.h"
#include "offline/findings/findings.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

Json headline_figures(const Context& context) {
    const analysis::Summary& summary = context.summary;
    const auto count = [](double value) { return table::cell_text(std::round(value), table::Unit::count); };
    const auto share = [](std::optional<double> value) { return value ? analysis::percent_label(*value) : "–"; };
    const auto figure = [](const char* label, const std::string& text) { return Json::array({label, text}); };
    const bool ranks = summary.ranks > 0;
    return Json::array(
        {figure("Elapsed", analysis::seconds_label(context.selection.elapsed_seconds())),
         figure("CPU time", analysis::seconds_label(summary.cpu.value)),
         figure(ranks ? "Ranks" : "Processes", count(static_cast<double>(ranks ? summary.ranks : summary.processes))),
         figure("Samples", count(summary.cpu.samples)), figure("Whole stacks", share(summary.complete_stack_share)),
         figure("Threads", count(static_cast<double>(summary.threads)))});
}

/// Each activity that is worth showing, with its share.
Json activity_shares(const analysis::Summary& summary) {
    Json shares = Json::array();
    for (size_t id = 0; id < summary.activities.size(); ++id) {
        const analysis::ActivityTime& activity = summary.activities[id];
        if (activity.seconds <= 0 || !activity.shown) continue;
        shares.push_back({{"id", id},
                          {"name", table::printable(activity.name)},
                          {"share", activity.seconds / summary.activity_seconds}});
    }
    return shares;
}

}  // namespace

Json summary_data(const Context& context) {
    constexpr std::array kKindNames = {"fact", "insight", "note", "warning", "finding", "advice"};
    const std::string command = command_of(context.profile);
    const findings::Diagnosis diagnosis = findings::diagnose(context.selection);
    Json header = Json::array();
    for (const analysis::HeaderLine& entry : findings::header_with(diagnosis, context.selection, context.summary)) {
        const std::string text = table::printable(entry.text);
        if (text == command) continue;
        header.push_back(
            {{"kind", kKindNames.at(static_cast<size_t>(entry.kind))}, {"label", entry.label}, {"text", text}});
    }
    return {{"command", command},
            {"figures", headline_figures(context)},
            {"activities", activity_shares(context.summary)},
            {"lines", header}};
}

}  // namespace strobo::exports::page

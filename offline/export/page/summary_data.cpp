#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/analysis/labels.h"
#include "offline/export/page/page_data.h"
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

}  // namespace

Json summary_data(const Context& context) {
    constexpr std::array kKindNames = {"fact", "insight", "note", "warning"};
    const std::string command = command_of(context.profile);
    Json findings = Json::array();
    for (const analysis::Finding& finding : analysis::findings(context.selection, context.summary)) {
        const std::string text = table::printable(finding.text);
        if (text == command) continue;
        findings.push_back(
            {{"kind", kKindNames.at(static_cast<size_t>(finding.kind))}, {"label", finding.label}, {"text", text}});
    }
    return {{"command", command},
            {"figures", headline_figures(context)},
            {"activitySeconds", context.summary.activity_seconds},
            {"findings", findings}};
}

}  // namespace strobo::exports::page

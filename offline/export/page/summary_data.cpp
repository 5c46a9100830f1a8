// The summary: what ran, and the findings with the selection that each leads to.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "offline/analysis/labels.h"
#include "offline/analysis/last_places.h"
#include "offline/export/page/page_data.h"
#include "offline/findings/findings.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

Json headline_figures(const analysis::Selection& selection, const analysis::Summary& summary) {
    const auto count = [](double value) { return table::cell_text(std::round(value), table::Unit::count); };
    const auto figure = [](const char* label, const std::string& text) { return Json::array({label, text}); };
    const bool ranks = summary.ranks > 0;
    return Json::array(
        {figure(analysis::length_is_lower_bound(selection) ? "Ran for at least" : "Ran for",
                analysis::seconds_label(selection.elapsed_seconds())),
         figure(summary.unfinished_processes > 0 ? "CPU time, at least" : "CPU time",
                analysis::seconds_label(summary.cpu.value)),
         figure(ranks ? "Ranks" : "Processes", count(static_cast<double>(ranks ? summary.ranks : summary.processes))),
         figure("Threads", count(static_cast<double>(summary.threads)))});
}

/// The kernel's figure is a little off the sum that the page's tables add up to. The Samples line compares the two.
std::string without_kernels_cpu_time(std::string text, const analysis::Summary& summary) {
    const std::string phrase = ", " + analysis::cpu_time_phrase(summary);
    if (const size_t at = text.rfind(phrase); at != std::string::npos) text.erase(at, phrase.size());
    constexpr std::string_view kPaused = "of it paused";
    if (text.ends_with(kPaused)) text.replace(text.size() - kPaused.size(), kPaused.size(), "more of CPU time paused");
    return text;
}

/// The measures that show a cause, of which the page takes the first that it has.
std::vector<std::string> measures_showing(const std::string& cause) {
    if (cause == "io") return {"io", "elapsed"};
    if (cause == "communication" || cause == "small-messages") return {"mpi"};
    if (cause == "shared-cpus") return {"cpu-queue", "elapsed"};
    if (cause == "stuck" || cause == "sleep") return {"waiting"};
    if (cause == "memory") return {"held", "resident"};
    return {"elapsed"};
}

Json finding_data(const profile::Profile& profile, const findings::Finding& finding) {
    std::set<uint32_t> steps;
    std::set<uint32_t> ranks;
    std::set<int> threads;
    for (const uint32_t id : finding.scope.threads) {
        const profile::Process& process = profile.processes[profile.threads[id].process];
        if (process.step) steps.insert(*process.step);
        if (process.rank) ranks.insert(*process.rank);
        if (!finding.scope.whole_ranks || !process.rank) threads.insert(profile.threads[id].tid);
    }
    const std::string saving = finding.seconds ? ", could save " + analysis::seconds_label(*finding.seconds) : "";
    return {{"title", finding.cause + saving},
            {"text", table::printable(finding.text)},
            {"advice", table::printable(finding.advice)},
            {"function", finding.place ? table::printable(finding.place->function) : ""},
            {"line", finding.place && finding.place->is_call ? finding.place->line : 0},
            {"measures", measures_showing(finding.cause)},
            {"step", steps.size() == 1 ? Json(*steps.begin()) : Json()},
            {"ranks", ranks},
            {"threads", threads},
            {"since", finding.scope.since}};
}

}  // namespace

Json summary_data(const analysis::Selection& selection, const analysis::Summary& summary) {
    using Kind = analysis::HeaderLine::Kind;
    constexpr std::array kKindNames = {"fact", "insight", "note", "warning"};
    const findings::Diagnosis diagnosis = findings::diagnose(selection);
    Json data = {{"program", command_of(selection.profile())},
                 {"figures", headline_figures(selection, summary)},
                 {"findings", Json::array()},
                 {"whyNoFindings", ""},
                 {"lines", Json::array()}};
    for (const findings::Finding& finding : diagnosis.findings)
        data["findings"].push_back(finding_data(selection.profile(), finding));
    for (const analysis::HeaderLine& line : findings::header_with(diagnosis, selection, summary)) {
        const std::string text =
            table::printable(line.label == "Run" ? without_kernels_cpu_time(line.text, summary) : line.text);
        if (line.kind == Kind::finding && diagnosis.findings.empty()) data["whyNoFindings"] = text;
        if (line.kind == Kind::finding || line.kind == Kind::advice || data["program"] == Json(text)) continue;
        data["lines"].push_back(
            {{"kind", kKindNames.at(static_cast<size_t>(line.kind))}, {"label", line.label}, {"text", text}});
    }
    return data;
}

}  // namespace strobo::exports::page

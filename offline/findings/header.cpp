// Findings and efficiencies as lines of a report's header.

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/labels.h"
#include "offline/findings/findings.h"
#include "offline/findings/job.h"
#include "offline/findings/thresholds.h"

namespace strobo::findings {
namespace {

using analysis::HeaderLine;

/// "None" must not pass for a clean bill of health where little could be looked at.
const char* why_no_findings(const analysis::Selection& selection, const analysis::Summary& summary) {
    if (summary.cpu.samples < kLeastSamples) return "none: there are too few samples to tell";
    if (summary.cpu.unseen > summary.cpu.value / 2) return "none: too much of the time is unattributed to tell";
    if (!selects_whole_job(selection)) return "none in this part of the run; the filters hide who waited for whom";
    return "none: no known cause takes a notable part of the time";
}

std::string efficiency_text(const Efficiency& efficiency) {
    const auto text_of = [](const Efficiency::Share& share) {
        return fmt::format("{:.0f}% ({:.0f}-{:.0f})", 100 * share.value, 100 * share.interval.low,
                           100 * share.interval.high);
    };
    return fmt::format("efficiency {}: load balance {}, communication {}{}", text_of(efficiency.parallel),
                       text_of(efficiency.load_balance), text_of(efficiency.communication),
                       efficiency.shares_cpus ? " on shared CPUs" : "");
}

}  // namespace

std::vector<HeaderLine> header_with(const Diagnosis& diagnosis, const analysis::Selection& selection,
                                    const analysis::Summary& summary) {
    using enum HeaderLine::Kind;
    std::vector<HeaderLine> lines;
    for (const Finding& found : diagnosis.findings) {
        const std::string saving = found.seconds ? ", could save " + analysis::seconds_label(*found.seconds) : "";
        lines.push_back({finding, "Finding", fmt::format("{}{}: {}", found.cause, saving, found.text)});
        lines.push_back({advice, "Advice", found.advice});
    }
    if (lines.empty()) lines.push_back({finding, "Findings", why_no_findings(selection, summary)});
    if (diagnosis.efficiency) lines.push_back({insight, "Parallel", efficiency_text(*diagnosis.efficiency)});

    std::vector<HeaderLine> header = analysis::header_lines(selection, summary);
    const auto has = [&](const char* cause) { return std::ranges::count(diagnosis.findings, cause, &Finding::cause); };
    // These lines only compare sums, and would call serial code imbalance.
    if (has("serial") > 0 && has("imbalance") == 0)
        std::erase_if(header, [](const HeaderLine& line) { return line.label == "Imbalance"; });
    const auto after_facts = std::ranges::find_if(header, [](const HeaderLine& line) { return line.kind != fact; });
    header.insert(after_facts, lines.begin(), lines.end());
    return header;
}

}  // namespace strobo::findings

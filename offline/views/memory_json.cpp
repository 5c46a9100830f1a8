#include "offline/views/memory_json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/analysis/memory.h"

namespace strobo::views {

void add_memory_json(const analysis::Selection& selection, nlohmann::ordered_json& report) {
    const auto summary = analysis::summarise_memory(selection);
    report["totals"]["peak_memory_bytes"] = report["memory"] = nullptr;
    if (!summary) return;
    const profile::Profile& profile = selection.profile();
    const profile::Process& process = profile.processes[summary->largest.process];
    report["totals"]["peak_memory_bytes"] = std::llround(summary->largest.peak);

    auto& memory = report["memory"] = {
        {"pid", process.pid}, {"rank", nullptr},        {"course", nlohmann::ordered_json::array()},
        {"ranks", nullptr},   {"limit_bytes", nullptr}, {"swapped_bytes", std::llround(summary->swapped)}};
    if (process.rank) memory["rank"] = *process.rank;
    for (const analysis::Rise& rise : analysis::course_of(profile, summary->largest))
        memory["course"].push_back({{"seconds", rise.to}, {"bytes", std::llround(rise.bytes)}});
    if (const auto& ranks = summary->ranks) {
        memory["ranks"] = {{"min", ranks->min},
                           {"mean", ranks->mean},
                           {"max", ranks->max},
                           {"min_rank", ranks->min_owner},
                           {"max_rank", ranks->max_owner}};
    }
    if (const auto limit = analysis::memory_limit_of(profile, summary->largest.process); limit && limit->is_cgroups)
        memory["limit_bytes"] = std::llround(limit->bytes);
}

}  // namespace strobo::views

#include "offline/analysis/blind_spots.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "offline/analysis/breakdown.h"
#include "offline/analysis/labels.h"

namespace strobo::analysis {

double notable_unattributed_share(const Selection& selection, const Summary& summary) {
    constexpr double kLeastShare = 0.2, kLeastSamplesDue = 20;
    const Tally& cpu = summary.cpu;
    const bool is_notable =
        cpu.unseen > kLeastShare * cpu.value && cpu.unseen * selection.profile().run.rate >= kLeastSamplesDue;
    return is_notable ? cpu.unseen / cpu.value : 0;
}

std::string note_of_unattributed_time(const Selection& selection, const Summary& summary) {
    const double share = notable_unattributed_share(selection, summary);
    const profile::Profile& profile = selection.profile();
    const auto gives_the_reason = [](const std::string& text) { return text.ends_with("time is unattributed."); };
    if (share == 0 || summary.cpu.samples == 0 || std::ranges::any_of(profile.run.notes, gives_the_reason) ||
        std::ranges::any_of(profile.run.warnings, gives_the_reason))
        return "";
    double queued = 0;
    for (const uint32_t id : selection.threads()) queued += profile.threads[id].queued_seconds;
    const bool shared_cpus = queued > summary.kernel_cpu_seconds / 2;
    return fmt::format("{} of the CPU time is [unattributed], and may belong to any row. {}", percent_label(share),
                       shared_cpus ? "The threads shared CPUs, and a clock misses turns that are short or mostly in "
                                     "the kernel. Give each thread a CPU of its own."
                                   : "A clock can miss system time, very short threads, and code that blocks all "
                                     "signals.");
}

std::string note_of_missing_symbols(const Selection& selection) {
    constexpr double kMuch = 0.25, kLeastSeconds = 0.1;
    const profile::Profile& profile = selection.profile();
    const auto is_own_without_name = [](const profile::Function& function) {
        return function.unnamed && function.kind == profile::CodeKind::own;
    };
    if (std::ranges::none_of(profile.functions, is_own_without_name)) return "";
    const std::vector<Tally> costs = costs_by_node(selection.as_recorded(), selection.time(), Stacks::as_recorded);
    const ShownTree own(profile, {.unnamed = true, .libraries = true});
    std::map<profile::ModuleId, double> unnamed;
    double all = 0;
    for (profile::NodeId node = profile::Node::kFirst; node < costs.size(); ++node) {
        all += costs[node].value;
        if (const auto& holder = profile.function_at(own.holder_of(node)); is_own_without_name(holder))
            unnamed[holder.module] += costs[node].value;
    }
    std::set<std::string> names;
    for (const auto& [id, seconds] : unnamed) {
        const profile::Module& module = profile.modules[id];
        // A warning tells of a file that is gone or has changed.
        const bool has_warning = std::ranges::any_of(
            profile.run.warnings, [&](const std::string& text) { return text.find(module.path) != std::string::npos; });
        if (seconds > std::max(kMuch * all, kLeastSeconds) && !has_warning) names.insert(module.name);
    }
    if (names.empty()) return "";
    return fmt::format(
        "{} {} no symbols, so functions are shown as offsets. For names, install the debug package (-dbgsym or "
        "-debuginfo), or build without stripping.",
        some_of(names), names.size() == 1 ? "has" : "have");
}

}  // namespace strobo::analysis

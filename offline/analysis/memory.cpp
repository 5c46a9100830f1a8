#include "offline/analysis/memory.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <utility>

#include "offline/analysis/amounts.h"
#include "offline/analysis/cut_short.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/slices.h"
#include "offline/profile/high_water_mark.h"
#include "offline/table/formats.h"

namespace strobo::analysis {
namespace {

uint32_t slice_at_seconds(double seconds) {
    return format::Slices::at(
        static_cast<uint64_t>(1e9 * std::clamp(seconds, 0.0, seconds_at_slice(format::Slices::kLast))));
}

std::vector<profile::Cost> rises_of(const profile::Thread& thread, profile::MetricId resident) {
    std::vector<profile::Cost> rises;
    std::ranges::copy_if(thread.costs, std::back_inserter(rises), [&](auto& cost) { return cost.metric == resident; });
    std::ranges::stable_sort(rises, {}, &profile::Cost::slice);
    return rises;
}

std::optional<Spread> spread_over_ranks(const profile::Profile& profile, const std::vector<ProcessMemory>& processes,
                                        std::optional<uint32_t> step) {
    std::map<uint32_t, double> peaks;
    for (const ProcessMemory& memory : processes) {
        const profile::Process& process = profile.processes[memory.process];
        if (process.rank && process.step == step) peaks[*process.rank] = std::max(peaks[*process.rank], memory.peak);
    }
    if (peaks.size() < 2) return std::nullopt;
    const auto by_peak = [](const auto& rank) { return rank.second; };
    const auto least = std::ranges::min_element(peaks, {}, by_peak),
               most = std::ranges::max_element(peaks, {}, by_peak);
    Spread spread{least->second, 0, most->second, least->first, most->first, step};
    for (const auto& [rank, peak] : peaks) spread.mean += peak;
    spread.mean /= static_cast<double>(peaks.size());
    return spread;
}

}  // namespace

std::vector<ProcessMemory> memory_of_processes(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const auto resident = metric_of(profile, Amount::resident_bytes), shared = metric_of(profile, Amount::shared_bytes),
               swapped = metric_of(profile, Amount::swapped_bytes), faults = metric_of(profile, Amount::swap_faults);
    if (!resident) return {};
    std::vector<ProcessMemory> all(profile.processes.size());
    for (uint32_t id = 0; id < profile.threads.size(); ++id) {
        const profile::Thread& thread = profile.threads[id];
        const auto total = [&](auto metric) { return metric ? thread.total(*metric).value_or(0) : 0; };
        ProcessMemory& memory = all[thread.process];
        if (total(resident) > memory.peak)
            memory = {thread.process, id, total(resident), total(shared), total(swapped), memory.swap_faults};
        memory.swap_faults += total(faults);
    }
    std::vector<ProcessMemory> selected;
    for (const uint32_t id : selection.threads()) {
        if (ProcessMemory& memory = all[profile.threads[id].process]; memory.peak > 0)
            selected.push_back(std::exchange(memory, {}));
    }
    return selected;
}

std::optional<double> peak_memory_of(const profile::Profile& profile, std::span<const uint32_t> threads) {
    const auto resident = metric_of(profile, Amount::resident_bytes);
    double peak = 0;
    for (const uint32_t id : threads)
        peak = std::max(peak, resident ? profile.threads[id].total(*resident).value_or(0) : 0);
    return peak > 0 ? std::optional(peak) : std::nullopt;
}

std::vector<Rise> course_of(const profile::Profile& profile, const ProcessMemory& memory) {
    const profile::MetricId resident = metric_of(profile, Amount::resident_bytes).value();
    std::vector<profile::Cost> costs = rises_of(profile.threads[memory.thread], resident);
    profile::thin_resident_memory(costs, resident);
    const profile::Process& process = profile.processes[memory.process];
    const auto in_life = [&](uint32_t slice) {
        return std::max(process.start, std::min(seconds_at_slice(slice), process.end));
    };
    std::vector<Rise> course;
    for (const profile::Cost& cost : costs)
        course.push_back({in_life(cost.slice), in_life(cost.slice + 1), cost.value});
    return course;
}

std::string MemoryLimit::label() const {
    return (is_cgroups ? "the cgroup's limit of " : "the host's ") + bytes_label(bytes);
}

std::optional<MemoryLimit> memory_limit_of(const profile::Profile& profile, uint32_t process) {
    const std::string& name = profile.processes[process].host;
    const auto host = std::ranges::lower_bound(profile.run.hosts, name, {}, &profile::Host::name);
    if (host == profile.run.hosts.end() || host->name != name) return std::nullopt;
    if (host->memory_limit) return MemoryLimit{*host->memory_limit, true, host->shares_memory_limit};
    return host->memory_bytes ? std::optional(MemoryLimit{*host->memory_bytes}) : std::nullopt;
}

std::optional<MemorySummary> summarise_memory(const Selection& selection) {
    const std::vector<ProcessMemory> processes = memory_of_processes(selection);
    if (processes.empty()) return std::nullopt;
    MemorySummary summary{std::ranges::max(processes, {}, &ProcessMemory::peak), processes.size()};
    summary.swapped = std::ranges::max(processes, {}, &ProcessMemory::swapped).swapped;
    if (const profile::Process& largest = selection.profile().processes[summary.largest.process]; largest.rank)
        summary.ranks = spread_over_ranks(selection.profile(), processes, largest.step);
    return summary;
}

std::string bytes_label(double bytes) { return table::cell_text(bytes, table::Unit::bytes); }

std::string process_label(const profile::Profile& profile, uint32_t id) {
    const profile::Process& process = profile.processes[id];
    if (process.rank) return rank_label(profile, *process.rank, process.step);
    if (profile.processes.size() == 1) return "the process";
    const std::string path = process.command.empty() ? "" : process.command.front();
    return fmt::format("{} (pid {})", path.substr(path.rfind('/') + 1), process.pid);
}

std::string memory_sentence(const Selection& selection) {
    const auto summary = summarise_memory(selection);
    if (!summary) return "";
    const profile::Profile& profile = selection.profile();
    // One call, such as a large read, can add any amount after the last sample.
    const bool may_be_higher =
        std::ranges::any_of(selection.threads(), [&](uint32_t id) { return is_cut_short(profile, id); });
    std::string text = (may_be_higher ? "peak at least " : "peak ") + bytes_label(summary->largest.peak);
    if (summary->processes > 1) text += " in " + process_label(profile, summary->largest.process);
    if (const auto& ranks = summary->ranks)
        text += fmt::format(" (mean {}, least {})", bytes_label(ranks->mean), bytes_label(ranks->min));
    if (const auto limit = memory_limit_of(profile, summary->largest.process); limit && limit->is_cgroups)
        text +=
            fmt::format(", limit {}{}", bytes_label(limit->bytes), summary->ranks && limit->is_shared ? " a host" : "");
    if (summary->swapped > 0) text += fmt::format(", {} swapped out", bytes_label(summary->swapped));
    return text;
}

void fill_in_resident_memory(profile::Profile& profile, profile::MetricId resident, double from) {
    constexpr size_t kMostCosts = 2'000'000;
    const bool fills_all = profile.processes.size() * (slice_at_seconds(profile.run.seconds) + 1) <= kMostCosts;
    for (profile::Thread& thread : profile.threads) {
        const std::vector<profile::Cost> rises = rises_of(thread, resident);
        const uint32_t end = slice_at_seconds(profile.processes[thread.process].end) + 1;
        for (size_t i = 0; i < rises.size(); ++i) {
            profile::Cost cost = rises[i];
            while (++cost.slice < (i + 1 < rises.size() ? rises[i + 1].slice : end)) {
                if (fills_all || cost.slice == slice_at_seconds(from)) thread.costs.push_back(cost);
            }
        }
        if (!rises.empty()) std::ranges::stable_sort(thread.costs, {}, &profile::Cost::metric);
    }
}

}  // namespace strobo::analysis

// A job that came near its limit of memory, swapped, or grew steadily until it was killed.

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>

#include "offline/analysis/amounts.h"
#include "offline/analysis/labels.h"
#include "offline/findings/memory_growth.h"
#include "offline/findings/memory_thresholds.h"
#include "offline/findings/rules.h"
#include "runtime/safe/settings/words.h"

namespace strobo::findings {
namespace {

using analysis::bytes_label;
using analysis::ProcessMemory;

struct MemoryTrouble {
    ProcessMemory memory;  ///< The process to look into.
    std::string text;
    bool was_killed = false, grew_steadily = false;
};

/// The kernel can drop a mapped file's pages, and counts shared ones only once.
double unshared_peak(const ProcessMemory& memory) { return std::max(memory.peak - memory.shared, 0.0); }

/// A figure far over the limit shows that it is not one moment's, or that the limit is not these processes'.
bool is_near_limit(double bytes, const analysis::MemoryLimit& limit, bool was_killed) {
    return bytes >= (was_killed ? kNearLimitIfKilled : kNearLimit) * limit.bytes && bytes <= 1.1 * limit.bytes;
}

/// A pool kills its workers when their work is done.
bool is_worker_of_finished_program(const profile::Profile& profile, uint32_t id) {
    const profile::Process& worker = profile.processes[id];
    return !worker.command.empty() && std::ranges::any_of(profile.processes, [&](const profile::Process& other) {
        return other.ending == profile::Process::Ending::exited && other.rank == worker.rank &&
               other.start < worker.start && other.end >= worker.end && !other.command.empty() &&
               settings::base_name(other.command.front()) == settings::base_name(worker.command.front());
    });
}

/// As a program does whose reader has had enough, in `sort | head`.
bool ended_in_a_write(const Job& job, uint32_t process) {
    return std::ranges::any_of(job.profile.threads, [&](const profile::Thread& thread) {
        return thread.process == process && thread.last_place &&
               thread.last_place->state == profile::LastPlace::State::blocked &&
               job.stacks[thread.last_place->node].library == profile::CodeKind::io &&
               job.profile.function_at(thread.last_place->node).name.find("write") != std::string::npos;
    });
}

std::optional<MemoryTrouble> trouble_of_process(const Job& job, const MemoryGrowth& growth,
                                                const ProcessMemory& memory) {
    const auto limit = analysis::memory_limit_of(job.profile, memory.process);
    const bool was_killed = growth.was_killed_while_growing(memory);
    const bool is_near = limit && is_near_limit(unshared_peak(memory), *limit, was_killed);
    auto rate = was_killed ? growth.steady_rate(memory) : std::nullopt;
    if (rate && !is_near &&
        (is_worker_of_finished_program(job.profile, memory.process) || ended_in_a_write(job, memory.process)))
        rate.reset();
    const bool has_swapped = memory.swapped >= std::max(kLeastSwappedBytes, kLeastSwappedShare * memory.peak) &&
                             memory.swap_faults >= kLeastSwapFaults;
    if (!rate && !is_near && !has_swapped) return std::nullopt;
    std::string text = analysis::process_label(job.profile, memory.process);
    text += rate         ? fmt::format(" grew by {} a second until it was killed at ", bytes_label(*rate))
            : was_killed ? " was killed at "
                         : " reached ";
    text += bytes_label(memory.peak);
    if (is_near) text += ", near " + limit->label();
    if (has_swapped) text += fmt::format(", and had up to {} swapped out", bytes_label(memory.swapped));
    return MemoryTrouble{memory, text, was_killed, rate.has_value()};
}

/// A high-water mark is the memory in use only while it rises. So the ranks' peaks are added up only if they were
/// reached together, or if one was still rising as they were killed.
std::optional<MemoryTrouble> trouble_of_host(const Job& job, const MemoryGrowth& growth,
                                             const std::vector<ProcessMemory>& ranks) {
    const auto limit = analysis::memory_limit_of(job.profile, ranks.front().process);
    double sum = 0;
    for (const ProcessMemory& rank : ranks) sum += unshared_peak(rank);
    if (ranks.size() < 2 || !limit || !limit->is_shared || sum < kNearLimitIfKilled * limit->bytes) return std::nullopt;

    std::optional<ProcessMemory> growing;
    double first_at_peak = INFINITY, last_at_peak = 0;
    for (const ProcessMemory& rank : ranks) {
        if (growth.was_killed_while_growing(rank) && (!growing || rank.peak > growing->peak)) growing = rank;
        const std::vector<analysis::Rise> course = analysis::course_of(job.profile, rank);
        const auto near = std::ranges::find_if(course, [&](auto& rise) { return rise.bytes >= 0.93 * rank.peak; });
        if (near == course.end()) return std::nullopt;
        first_at_peak = std::min(first_at_peak, near->to);
        last_at_peak = std::max(last_at_peak, near->from);
    }
    const bool were_together = last_at_peak - first_at_peak <= kLeastShare * job.selection.elapsed_seconds();
    if (!is_near_limit(sum, *limit, growing.has_value()) || (!growing && !were_together)) return std::nullopt;
    const std::string text = fmt::format("{} on {} {} {} together, near {}", analysis::counted(ranks.size(), "rank"),
                                         job.profile.processes[ranks.front().process].host,
                                         growing ? "were killed at" : "reached", bytes_label(sum), limit->label());
    return MemoryTrouble{growing.value_or(std::ranges::max(ranks, {}, &ProcessMemory::peak)), text, growing.has_value(),
                         growing && growth.steady_rate(*growing)};
}

/// The ranks of each step on each host. A rank's largest process stands for it, since forked ones share their pages.
std::vector<std::vector<ProcessMemory>> ranks_by_host(const Job& job, const std::vector<ProcessMemory>& processes) {
    std::map<std::pair<std::string_view, std::optional<uint32_t>>, std::vector<ProcessMemory>> hosts;
    for (const ProcessMemory& memory : processes) {
        const profile::Process& process = job.profile.processes[memory.process];
        if (!process.rank) continue;
        std::vector<ProcessMemory>& ranks = hosts[{process.host, process.step}];
        if (ranks.empty() || job.profile.processes[ranks.back().process].rank != process.rank) ranks.push_back(memory);
        if (memory.peak > ranks.back().peak) ranks.back() = memory;
    }
    std::vector<std::vector<ProcessMemory>> groups;
    for (auto& [host, ranks] : hosts) groups.push_back(std::move(ranks));
    return groups;
}

/// The function of the user's under which the process held the most at its peak, at the line that holds the most of
/// that.
std::optional<std::pair<Place, double>> largest_holder(const Job& job, const ProcessMemory& memory,
                                                       profile::MetricId held) {
    std::map<Place, double> by_line;
    job.selection.visit_own_charges({&memory.thread, 1}, held, [&](const analysis::Charge& charge) {
        const profile::NodeId own = job.stacks[charge.node].own;
        by_line[own != 0 ? Place::of_call(job.profile, own) : Place{}] += charge.tally.value;
    });
    std::map<std::string, double> by_function;
    for (const auto& [place, bytes] : by_line) by_function[place.function] += bytes;
    const auto by_bytes = [](const auto& entry) { return entry.second; };
    const auto most = std::ranges::max_element(by_function, {}, by_bytes);
    // The memory may be of a kind that no allocation explains, such as static arrays.
    if (most == by_function.end() || most->first.empty() || most->second < kLeastShare * memory.peak)
        return std::nullopt;
    std::erase_if(by_line, [&](const auto& line) { return line.first.function != most->first; });
    return std::pair(std::ranges::max_element(by_line, {}, by_bytes)->first, most->second);
}

}  // namespace

std::optional<Finding> memory(const Job& job) {
    const std::vector<ProcessMemory> processes = analysis::memory_of_processes(job.selection);
    if (processes.empty() || job.selection.filters_costs()) return std::nullopt;
    const MemoryGrowth growth(job);
    std::optional<MemoryTrouble> worst;
    const auto consider = [&](std::optional<MemoryTrouble> trouble) {
        const auto gravity = [](const MemoryTrouble& one) { return std::pair(one.was_killed, one.memory.peak); };
        if (trouble && (!worst || gravity(*trouble) > gravity(*worst))) worst = std::move(trouble);
    };
    for (const std::vector<ProcessMemory>& ranks : ranks_by_host(job, processes))
        consider(trouble_of_host(job, growth, ranks));
    for (const ProcessMemory& memory : processes) consider(trouble_of_process(job, growth, memory));
    if (!worst) return std::nullopt;

    Finding finding{
        .cause = "memory", .text = worst->text, .ended_job = worst->was_killed, .scope = {{worst->memory.thread}}};
    const auto held = analysis::metric_of(job.profile, analysis::Amount::held_bytes);
    if (const auto holder = held ? largest_holder(job, worst->memory, *held) : std::nullopt) {
        finding.place = holder->first;
        finding.text += fmt::format("; {} held the most, {}", holder->first.label(), bytes_label(holder->second));
        // It has allocated far ahead, and is only filling that.
        if (constexpr double kFarAhead = 1.25; holder->second > kFarAhead * worst->memory.peak)
            worst->grew_steadily = false;
    }
    finding.text += ".";
    finding.advice = !held ? "Run it again with --memory to see which functions hold it, or give the job more memory."
                     : worst->grew_steadily
                         ? "Look for a leak: free what is no longer needed. --by allocation lists what is held."
                         : "Give the job more memory or more hosts, or hold less. --by allocation lists what is held.";
    return finding;
}

}  // namespace strobo::findings

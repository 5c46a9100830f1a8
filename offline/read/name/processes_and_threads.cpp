// The part of ProcessAdder that describes a process, its threads and its regions.

#include <fmt/core.h>

#include <utility>

#include "offline/read/name/last_places.h"
#include "offline/read/name/memory.h"
#include "offline/read/name/process_adder.h"
#include "offline/read/name/remainder.h"
#include "offline/read/slices.h"

namespace strobo::read {
namespace {

using format::Measure;

profile::Process::Ending ending_of(const records::Recording& recording) {
    using enum profile::Process::Ending;
    if (!recording.end) return killed_or_running;
    if (recording.end->ending == format::Ending::stopped) return sampling_stopped;
    return recording.end->ending == format::Ending::exec ? replaced_by_exec : exited;
}

/// Missing where several threads tried an exec, since it is not recorded which of them got through.
std::vector<std::optional<double>> counts_at_end_of(const records::Recording& recording, size_t events) {
    std::vector<std::optional<double>> counts(events);
    std::optional<uint64_t> ender;
    for (const auto& [serial, thread] : recording.threads) {
        for (const records::Entry& entry : thread.entries) {
            const size_t column = entry.measure - static_cast<size_t>(Measure::overflow);
            if (entry.frame != format::kCountAtEnd || column >= events) continue;
            if (std::exchange(ender, serial).value_or(serial) != serial) return {};
            counts[column] = counts[column].value_or(0) + entry.value;
        }
    }
    return counts;
}

profile::CpuList list_of_ranges(const std::vector<format::CpuRange>& ranges) {
    if (ranges.size() == 1 && ranges[0].step == 1 && ranges[0].count > 1)
        return fmt::format("{}-{}", +ranges[0].first, ranges[0].first + ranges[0].count - 1);
    std::set<uint32_t> cpus;
    for (const format::CpuRange range : ranges) {
        for (uint32_t i = 0; i < range.count; ++i) cpus.insert(range.first + i * range.step);
    }
    return profile::list_of_cpus(cpus);
}

/// A thread's first sample weighs a whole period, however little it has run. Format 1 keeps its released figures.
double advance_of_weights(const std::optional<records::Header>& header) {
    if (!header || !header->loading_cost) return 0;
    return std::max(1 / kNanosecond / std::max(header->rate, 1U), header->tick);
}

}  // namespace

void ProcessAdder::add_process(const records::Recording& recording) {
    const records::Header header = recording.header.value_or(records::Header{.command = {file_.filename()}});
    profile::Process process{header.host, header.pid, header.rank, header.command};
    process.ending = ending_of(recording);
    process.end = last_sign_of_life(recording) * kNanosecond;
    process.was_killed = is_known_to_be_gone(recording, last_sign_of_life(recording));
    process.exit_status = recording.end ? recording.end->exit_status : 0;
    process.broken_pipes = recording.end ? recording.end->broken_pipes : 0;
    process.lost_samples = recording.loss.samples;
    process.lost_seconds = recording.loss.cpu * kNanosecond;
    part_.profile.processes.push_back(std::move(process));

    Image& image = part_.images.emplace_back(Image{recording.header});
    // Only the leading process's are shown, and a large job would hold many copies.
    constexpr uint32_t kRanksThatMayLead = 1024;
    if (header.rank.value_or(0) >= kRanksThatMayLead) image.header->host_facts.variables = std::vector<std::string>();
    if (recording.end) {
        image.cpu_at_end = recording.end->cpu;
        if (recording.end->ending == format::Ending::exec) image.next_program = recording.end->reason;
        image.own_cpu = recording.end->own_cpu;
        image.own_calibrated_cpu = recording.end->own_calibrated_cpu;
    }
    image.counted_seconds.resize(header.events.size());
    if (ending_of(recording) == profile::Process::Ending::replaced_by_exec)
        image.counts_at_end = counts_at_end_of(recording, header.events.size());
    metrics_.clear();
    for (const std::string& event : header.events) metrics_.push_back(builder_.metric({event}));
}

void ProcessAdder::add_thread(const records::RecordedThread& recorded, bool process_ended) {
    const records::Thread& latest = recorded.latest;
    profile::Thread thread{static_cast<uint32_t>(part_.images.size() - 1), latest.tid, latest.name,
                           latest.openmp_number, latest.serial == 0};
    double cpu = 0;
    double paused = 0;
    double queued = 0;
    for (const records::Entry& entry : recorded.entries) {
        if (entry.value < 0) continue;
        if (static_cast<Measure>(entry.measure) == Measure::cpu) cpu += entry.value;
        if (static_cast<Measure>(entry.measure) == Measure::paused) paused += entry.value;
        if (static_cast<Measure>(entry.measure) == Measure::queued) queued += entry.value;
    }
    const bool thread_ended = (latest.flags & format::thread_ended) != 0;
    const bool has_timer = (latest.flags & format::thread_without_timer) == 0;
    Image& image = part_.images.back();
    image.count_flags(latest.flags);
    image.children_cpu = std::max(image.children_cpu, latest.children_cpu);
    // Those of a thread that often sleeps can add up to more than its CPU time.
    const bool weights_tell_more = !thread_ended && !process_ended && latest.sleeps == 0;
    thread.cpu_seconds =
        std::max(latest.cpu, weights_tell_more ? cpu + paused - advance_of_weights(image.header) : 0) * kNanosecond;
    thread.paused_seconds = paused * kNanosecond;
    thread.calibrated_overhead_seconds = latest.calibrated_overhead * kNanosecond;
    thread.overhead_seconds = latest.overhead * kNanosecond + thread.calibrated_overhead_seconds;
    thread.doubtful_seconds = std::min(latest.doubtful_cpu * kNanosecond, thread.cpu_seconds);
    // Samples also place the time that a hypervisor took, which the kernel's figure lacks.
    thread.queued_seconds = std::max(latest.queued.value_or(0), queued) * kNanosecond;
    if (latest.queued) thread.unplaced_queue_seconds = std::max(*latest.queued - queued, 0.0) * kNanosecond;
    thread.has_untimed_io = (latest.flags & format::thread_with_untimed_io) != 0;
    thread.allowed_cpus = list_of_ranges(latest.allowed_cpus);
    thread.start = latest.start * kNanosecond;
    // A thread that would have been sampled had it run, and was not, has slept since it was last seen.
    const double seen = std::max(latest.last_seen * kNanosecond, thread.start + thread.cpu_seconds);
    profile::Process& process = part_.profile.processes.back();
    process.end = std::max(process.end, seen);
    thread.end = thread_ended || !has_timer ? seen : process.end;
    part_.profile.threads.push_back(std::move(thread));
}

void ProcessAdder::add_remainder(const records::Recording& recording, size_t first_thread) {
    auto& threads = part_.profile.threads;
    const std::optional<Remainder> remainder = remainder_of(recording, std::span(threads).subspan(first_thread));
    if (!remainder) return;
    threads.push_back({.process = static_cast<uint32_t>(part_.images.size() - 1),
                       .name = std::string(remainder->thread_name),
                       .end = part_.profile.processes.back().end,
                       .cpu_seconds = remainder->seconds});
    if (!remainder->note.empty()) add_once(part_.profile.run.notes, remainder->note);
}

void ProcessAdder::add_regions(const records::Recording& recording) {
    regions_.clear();
    // A region is first entered inside its parent, so it has the higher id.
    for (const auto& [id, region] : recording.regions) {
        const auto parent = regions_.find(region.parent);
        if (id != 0) regions_[id] = builder_.region(parent != regions_.end() ? parent->second : 0, region.name);
    }
}

void ProcessAdder::add_region_totals(const records::Recording& recording, size_t first_thread) {
    auto& threads = part_.profile.threads;
    std::map<int, uint32_t> by_tid;
    for (size_t i = first_thread; i < threads.size(); ++i) by_tid[threads[i].tid] = i;
    for (const auto& [key, totals] : recording.region_totals) {
        const auto region = regions_.find(totals.id);
        if (region == regions_.end()) continue;
        const auto [thread, is_unsampled] = by_tid.try_emplace(totals.tid, threads.size());
        if (is_unsampled) threads.push_back({static_cast<uint32_t>(part_.images.size() - 1), totals.tid});
        part_.profile.regions[region->second].totals.push_back(
            {thread->second, totals.calls, totals.wall * kNanosecond, totals.cpu * kNanosecond, totals.events});
    }
}

}  // namespace strobo::read

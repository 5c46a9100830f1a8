#include "offline/read/finish/tick_doubts.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "offline/read/finish/sample_weights.h"
#include "offline/read/reduce/sums.h"

namespace strobo::read {
namespace {

struct TickedThread {
    profile::Thread* thread;
    double cpu_scale;
};
using TickedThreads = std::vector<TickedThread>;

void add_doubt(profile::Thread& thread, double seconds) {
    thread.doubtful_seconds = std::min(thread.doubtful_seconds + seconds, thread.cpu_seconds);
}

/// Kuiper's statistic, or 0 where chance gives as much once in 1,000. It is the most by which any part of the tick's
/// period has more or less than its share of the phases, which run from 0 to 1.
double unevenness_of(std::vector<double> phases) {
    constexpr double kCritical = 2.303;
    std::ranges::sort(phases);
    const auto count = static_cast<double>(phases.size());
    double above = 0;
    double below = 0;
    for (size_t i = 0; i < phases.size(); ++i) {
        above = std::max(above, static_cast<double>(i + 1) / count - phases[i]);
        below = std::max(below, phases[i] - static_cast<double>(i) / count);
    }
    const double root = std::sqrt(count);
    return (above + below) * (root + 0.155 + 0.24 / root) > kCritical ? above + below : 0;
}

/// Threads that start at one phase of the tick are all sampled at the same ages. So a stretch of their lives can get
/// too much or too little: in each thread, up to the unevenness of their starts times a tick.
void doubt_uneven_starts(const TickedThreads& group, double tick) {
    if (group.empty()) return;
    std::vector<double> phases;
    double cpu = 0;
    double sampled = 0;
    for (const auto& [thread, scale] : group) {
        phases.push_back(std::fmod(thread->start, tick) / tick);
        cpu += thread->cpu_seconds;
        sampled += sum_on_clock(thread->costs, profile::kCpuTime).seconds;
    }
    const double misplaced = unevenness_of(std::move(phases)) * tick;
    if (misplaced == 0 || sampled <= 0) return;
    // A thread's doubt counts by its share of the samples. What scaling added to them is a guess too.
    for (const auto& [thread, scale] : group)
        add_doubt(*thread, misplaced * cpu / sampled + std::max(1 - 1 / scale, 0.0) * thread->cpu_seconds);
}

void doubt_brief_threads(const TickedThreads& of_host, double tick) {
    constexpr double kLongestBrief = 0.05;
    // Those that hardly run are judged apart, since a crowd of them would hide the others or be taken for them.
    TickedThreads hardly_run;
    TickedThreads brief;
    for (const TickedThread& each : of_host) {
        const double cpu = each.thread->cpu_seconds;
        if (each.thread->tick.started_on_tick && cpu < kLongestBrief)
            (cpu < tick / 16 ? hardly_run : brief).push_back(each);
    }
    doubt_uneven_starts(hardly_run, tick);
    doubt_uneven_starts(brief, tick);
}

/// The kernel charges a thread for its CPU's way out of idling, in which no tick finds it. Up to what chance could
/// also explain, scaling has given that time to all rows, though it belongs to the calls that slept.
void doubt_wakes(profile::Thread& thread) {
    constexpr double kSecondsToWake = 20e-6;
    const double by_chance = kDeviationsByChance * std::sqrt(thread.tick.scatter * thread.tick.period);
    add_doubt(thread, std::min(thread.tick.sleeps * kSecondsToWake, by_chance));
}

/// A thread that spins for one that keeps step does so too, and without a task-clock shows no sign of it.
void doubt_followers(profile::Profile& profile) {
    constexpr size_t kMostPacers = 64;
    std::vector<const profile::Thread*> pacers;
    for (const profile::Thread& thread : profile.threads) {
        if (thread.tick.paced_seconds > 0) pacers.push_back(&thread);
    }
    std::ranges::stable_sort(pacers, std::greater(), [](const auto* pacer) { return pacer->tick.paced_seconds; });
    pacers.resize(std::min(pacers.size(), kMostPacers));
    for (profile::Thread& thread : profile.threads) {
        if (!thread.tick.may_spin_unseen) continue;
        const profile::Process& own = profile.processes[thread.process];
        double most = 0;
        for (const profile::Thread* pacer : pacers) {
            // The ticks of different hosts drift apart only over minutes.
            const profile::Process& other = profile.processes[pacer->process];
            if (other.host != own.host && (!own.step || other.step != own.step)) continue;
            const double together = std::min(pacer->end, thread.end) - std::max(pacer->start, thread.start);
            if (pacer != &thread) most = std::max(most, std::min(together, pacer->tick.paced_seconds));
        }
        add_doubt(thread, most);
    }
}

}  // namespace

void add_doubts_of_hosts(profile::Profile& profile, std::span<const Completion> completions) {
    std::map<std::pair<std::string_view, double>, TickedThreads> hosts;
    for (size_t id = 0; id < profile.threads.size(); ++id) {
        profile::Thread& thread = profile.threads[id];
        if (thread.tick.period <= 0) continue;
        doubt_wakes(thread);
        hosts[{profile.processes[thread.process].host, thread.tick.period}].push_back(
            {&thread, completions[id].cpu_scale});
    }
    for (const auto& [host, threads] : hosts) doubt_brief_threads(threads, host.second);
    doubt_followers(profile);
}

}  // namespace strobo::read

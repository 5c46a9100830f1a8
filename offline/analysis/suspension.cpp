#include "offline/analysis/suspension.h"

#include <algorithm>

#include "offline/analysis/team_work.h"

namespace strobo::analysis {
namespace {

double unexplained_sleep_of(const profile::Profile& profile, const profile::Thread& thread) {
    // Any other thread may sleep for want of work.
    if (!thread.openmp_number && (thread.helper || !profile.processes[thread.process].rank)) return 0;
    double seconds = 0;
    for (const profile::Cost& cost : thread.costs) {
        if (cost.metric == profile::kOffCpuTime &&
            profile.function_at(cost.node).marker == profile::Marker::unattributed &&
            !is_queuing(profile, cost.activity))
            seconds += cost.value;
    }
    return seconds;
}

}  // namespace

double seconds_maybe_suspended(const profile::Profile& profile, std::span<const uint32_t> threads) {
    constexpr double kLeastSeconds = 0.1, kLeastShare = 0.05, kMostly = 0.75;
    // In format 1, such time is mostly spent waiting for a CPU or for I/O.
    if (!activity_named(profile.activities, profile::kCpuQueueName)) return 0;
    const profile::Thread* sleeper = nullptr;
    double longest = kLeastSeconds;
    for (const uint32_t id : threads) {
        const double seconds = unexplained_sleep_of(profile, profile.threads[id]);
        if (seconds > longest) longest = seconds, sleeper = &profile.threads[id];
    }
    if (sleeper == nullptr || longest < kLeastShare * (sleeper->end - sleeper->start)) return 0;
    const auto kept_running = [&](uint32_t id) {
        const profile::Thread& other = profile.threads[id];
        const double absent = std::max(other.start - sleeper->start, 0.0) + std::max(sleeper->end - other.end, 0.0);
        const double asleep = other.end - other.start - other.cpu_seconds - other.queued_seconds;
        return !other.is_remainder() && absent + asleep < kMostly * longest;
    };
    return std::ranges::any_of(threads, kept_running) ? 0 : longest;
}

}  // namespace strobo::analysis

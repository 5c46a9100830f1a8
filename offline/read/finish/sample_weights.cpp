#include "offline/read/finish/sample_weights.h"

#include <cmath>
#include <span>

#include "offline/read/reduce/sums.h"

namespace strobo::read {
namespace {

struct SampledThread {
    Completion* completion;
    double clock = 0, sampled = 0, samples = 0, variance = 0;
};

void fit_together(std::span<const SampledThread> group) {
    SampledThread sum{};
    for (const SampledThread& part : group) {
        sum = {nullptr, sum.clock + part.clock, sum.sampled + part.sampled, sum.samples + part.samples};
    }
    if (sum.samples == 0 || sum.sampled <= 0) return;
    // A thread shorter than a period is hit by chance. A longer one is uncertain at its two ends and its sleeps.
    const double period = sum.sampled / sum.samples;
    double variance = 0;
    for (const SampledThread& part : group) variance += period * std::min(part.clock, period / 2) + part.variance;
    if (sum.clock - sum.sampled > kDeviationsByChance * std::sqrt(variance)) return;
    for (const SampledThread& part : group) part.completion->cpu_scale = sum.clock / sum.sampled;
}

}  // namespace

void fit_samples_to_cpu_time(const profile::Profile& profile, std::span<Completion> completions) {
    // By the thread's time and not by its samples, which would sort threads by their luck.
    constexpr double kLongInPeriods = 5;
    constexpr double kLongestTick = 0.01;
    const double long_seconds = kLongInPeriods * std::max(1.0 / std::max(profile.run.rate, 1U), kLongestTick);
    std::vector<SampledThread> short_threads;
    for (size_t id = 0; id < profile.threads.size(); ++id) {
        const profile::Thread& thread = profile.threads[id];
        if (thread.is_remainder()) continue;
        const ClockSum sum = sum_on_clock(thread.costs, profile::kCpuTime);
        SampledThread part{&completions[id], std::max(thread.cpu_seconds - thread.paused_seconds, 0.0), sum.seconds,
                           sum.samples, thread.tick.scatter * thread.tick.period};
        if (part.clock < long_seconds) {
            // Most of what the collector costs a short thread lies in starting its clocks, where no sample falls.
            part.clock = std::max(part.clock - (thread.overhead_seconds - thread.collector_seconds), 0.0);
            short_threads.push_back(part);
        } else {
            fit_together({&part, 1});
        }
    }
    fit_together(short_threads);
}

}  // namespace strobo::read

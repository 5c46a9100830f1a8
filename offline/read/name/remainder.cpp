#include "offline/read/name/remainder.h"

#include <fmt/core.h>

#include "offline/read/slices.h"

namespace strobo::read {
namespace {

/// Nanoseconds by the process's clock, without the collector's own.
double cpu_of_program(const records::Recording& recording) {
    double cpu = 0;
    for (const auto& [serial, thread] : recording.threads) cpu = std::max(cpu, thread.latest.process_cpu);
    if (const auto& end = recording.end) cpu = end->cpu - end->own_cpu - end->own_calibrated_cpu;
    return cpu - recording.header->cpu_at_start;
}

/// How many seconds the threads of a killed process can have run since they were last recorded.
double unrecorded_seconds(const records::Recording& recording) {
    if (recording.end || recording.threads.empty()) return 0;
    const auto ended = std::ranges::count_if(
        recording.threads, [](const auto& thread) { return (thread.second.latest.flags & format::thread_ended) != 0; });
    const double living = static_cast<double>(recording.threads.rbegin()->first) + 1 - static_cast<double>(ended);
    constexpr double kLongestTick = 0.01;
    const double period = 1.0 / std::max(recording.header->rate, 1U);
    return living * (period + kLongestTick + recording.header->flush_age.value_or(0) * kNanosecond);
}

}  // namespace

std::optional<Remainder> remainder_of(const records::Recording& recording, std::span<const profile::Thread> threads) {
    // Format 1 keeps the figures that it was released with, and a loss has a line of its own.
    if (!recording.header || !recording.header->loading_cost || recording.loss.cpu > 0) return {};
    const double all = cpu_of_program(recording) * kNanosecond;
    double gap = all;
    for (const profile::Thread& thread : threads) gap -= thread.cpu_seconds;
    constexpr double kShareWorthTelling = 0.02, kSecondsWorthTelling = 0.01;
    const double beyond_noise = gap - kShareWorthTelling * all - kSecondsWorthTelling;
    if (beyond_noise < 0) return {};
    // Every thread takes a little to end, after the collector's last reading.
    constexpr double kMostSecondsToEnd = 0.0005;
    if (beyond_noise <=
        kMostSecondsToEnd * static_cast<double>(recording.threads.size()) + unrecorded_seconds(recording))
        return Remainder{gap, profile::Thread::kEndsName};
    // Only as a process ends is each thread's own clock read from outside.
    return Remainder{
        gap, profile::Thread::kUnseenName,
        fmt::format(
            "Some threads {}were started past pthread_create, as by libc itself or by a plugin that was "
            "opened with RTLD_DEEPBIND. Neither where nor when they ran is known, so their time is unattributed.",
            recording.end ? "" : "could not be signalled, or ")};
}

}  // namespace strobo::read

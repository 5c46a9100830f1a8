#include "offline/read/name/queuing_on_waking.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "offline/read/slices.h"

namespace strobo::read {
namespace {

using SleepPlace = std::tuple<uint32_t, uint32_t, uint64_t, format::OpenMpState>;

/// All of a thread's at one place, so that the result doesn't depend on how its entries were summed.
struct Sleeps {
    double seconds = 0, wakes = 0, queued = 0;
};

bool is_sleep(const records::Entry& entry) {
    return static_cast<format::Measure>(entry.measure) == format::Measure::off_cpu && entry.value > 0;
}

SleepPlace place_of_sleep(const records::Entry& entry) {
    return {entry.callers, entry.frame.module(), entry.frame.offset(), entry.openmp};
}

/// The queuing that has no room outside the thread's timed calls.
double seconds_queued_in_calls(const std::vector<records::Entry>& entries, const profile::Thread& thread) {
    double untimed = thread.end - thread.start - thread.cpu_seconds;
    for (const records::Entry& entry : entries) {
        if (format::is_off_cpu(static_cast<format::Measure>(entry.measure)))
            untimed -= std::max(entry.value, 0.0) * kNanosecond;
    }
    return thread.unplaced_queue_seconds.value_or(0) - std::max(untimed, 0.0);
}

void share_among_wakes(double queued, std::map<SleepPlace, Sleeps>& places) {
    // Kernels since 6.12 now and then count a whole sleep as queuing.
    constexpr double kLongestQueue = 0.1;
    std::vector<Sleeps*> briefest_first;
    double wakes = 0;
    for (auto& [place, sleeps] : places) {
        if (sleeps.wakes > 0) briefest_first.push_back(&sleeps), wakes += sleeps.wakes;
    }
    std::ranges::stable_sort(briefest_first, {}, [](const Sleeps* sleeps) { return sleeps->seconds / sleeps->wakes; });
    for (Sleeps* sleeps : briefest_first) {
        sleeps->queued = std::min(sleeps->seconds, sleeps->wakes * std::min(queued / wakes, kLongestQueue));
        queued -= sleeps->queued;
        wakes -= sleeps->wakes;
    }
}

}  // namespace

void split_off_queuing_on_waking(std::vector<records::Entry>& entries, const profile::Thread& thread) {
    // Every wake takes a moment, and that is not worth twice the entries.
    constexpr double kWorthSplitting = 0.01, kShareOfLife = 0.02;
    const double least = std::max(kWorthSplitting, kShareOfLife * (thread.end - thread.start));
    if (thread.unplaced_queue_seconds.value_or(0) < least) return;
    const double queued = seconds_queued_in_calls(entries, thread);
    if (queued < least) return;

    std::map<SleepPlace, Sleeps> places;
    for (const records::Entry& entry : entries) {
        if (!is_sleep(entry)) continue;
        Sleeps& sleeps = places[place_of_sleep(entry)];
        sleeps.seconds += entry.value * kNanosecond;
        sleeps.wakes += entry.samples;
    }
    share_among_wakes(queued, places);
    for (size_t index = 0, recorded = entries.size(); index < recorded; ++index) {
        if (!is_sleep(entries[index])) continue;
        const Sleeps& sleeps = places[place_of_sleep(entries[index])];
        records::Entry queuing = entries[index];
        queuing.measure = static_cast<uint8_t>(format::Measure::queued);
        queuing.value *= sleeps.queued / sleeps.seconds;
        entries[index].value -= queuing.value;
        if (queuing.value > 0) entries.push_back(queuing);
    }
}

}  // namespace strobo::read

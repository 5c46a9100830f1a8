// A strobo_region_begin and strobo_region_end pair, beside the two bare reads of its counters. Target: at most 1.2.

#include <fmt/core.h>
#include <strobo.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "runtime/safe/perf/counter.h"

namespace {

using strobo::perf::Counter;

constexpr int kPairs = 1000;
constexpr int kRounds = 501;

template <class Pair>
double nanoseconds_of(const Pair& pair) {
    const auto start = std::chrono::steady_clock::now();
    for (int count = 0; count < kPairs; count++) pair();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / kPairs;
}

double median_of(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

/// `read_counters` takes a reading of the events as cheaply as the kernel allows, and keeps no time.
template <class Read>
void compare(const char* events, const Read& read_counters) {
    if (strobo_set_events(events) != STROBO_OK) return fmt::print("{:<30} {}\n", events, strobo_last_error());
    std::vector<double> bare;
    std::vector<double> region;
    std::vector<double> ratios;
    for (int round = 0; round < kRounds; round++) {
        bare.push_back(nanoseconds_of([&] { read_counters(), read_counters(); }));
        region.push_back(nanoseconds_of([] { strobo_region_begin("solve"), strobo_region_end("solve"); }));
        ratios.push_back(region.back() / bare.back());
    }
    fmt::print("{:<30} {:>9.0f} {:>9.0f} {:>6.2f}\n", events, median_of(bare), median_of(region), median_of(ratios));
}

void compare_usage() {
    rusage usage{};
    compare("page-faults,context-switches", [&] { getrusage(RUSAGE_THREAD, &usage); });
}

void compare_perf_events(const char* events, std::initializer_list<strobo::perf::Encoding> encodings) {
    std::vector<Counter> counters;
    for (const auto& encoding : encodings) counters.emplace_back(thread_attributes_for(encoding)).allow_user_reads();
    compare(events, [&] {
        for (const Counter& counter : counters) static_cast<void>(counter.read());
    });
}

/// A process chooses its events once.
template <class Work>
void in_child(const Work& work) {
    std::fflush(stdout);
    const pid_t child = fork();
    if (child == 0) work(), std::exit(0);
    waitpid(child, nullptr, 0);
}

}  // namespace

int main() {
    using namespace strobo::perf;
    fmt::print("{:<30} {:>9} {:>9} {:>6}\n", "events", "bare ns", "region ns", "ratio");
    in_child(compare_usage);
    in_child([] { compare_perf_events("task-clock", {software_event(PERF_COUNT_SW_TASK_CLOCK)}); });
    in_child([] {
        compare_perf_events("instructions,cycles",
                            {hardware_event(PERF_COUNT_HW_INSTRUCTIONS), hardware_event(PERF_COUNT_HW_CPU_CYCLES)});
    });
}

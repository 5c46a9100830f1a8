#include "offline/inventory/abilities.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "runtime/safe/perf/access.h"
#include "runtime/safe/perf/counter.h"
#include "runtime/safe/perf/plan.h"

namespace strobo::inventory {
namespace {

using perf::Counter;
using perf::Modes;

constexpr long kHighestRate = 10'000;
constexpr perf::Encoding kCycles = perf::hardware_event(PERF_COUNT_HW_CPU_CYCLES);
constexpr perf::Encoding kTaskClock = perf::software_event(PERF_COUNT_SW_TASK_CLOCK);

// The kernel refuses a group that the PMU can't hold. The last two kinds fill the counters that are fixed to them.
long count_counters() {
    std::vector<Counter> group;
    for (const perf_hw_id id : {PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_REF_CPU_CYCLES}) {
        while (group.size() < perf::Plan::kMaxCounters) {
            Counter next(perf::attributes_for(perf::hardware_event(id)), 0, -1,
                         group.empty() ? -1 : group.front().descriptor());
            if (next.error() != 0) break;
            group.push_back(std::move(next));
        }
    }
    return static_cast<long>(group.size());
}

// On a hybrid CPU only the event of the kind of core that we are on has a register to read.
bool user_reads_work(const perf::CorePmus& cores) {
    return std::ranges::any_of(cores.all(), [&](uint32_t type) {
        Counter cycles(perf::thread_attributes_for(cores.count > 1 ? perf::aimed_at(kCycles, type) : kCycles));
        cycles.allow_user_reads();
        return cycles.reads_in_user_space();
    });
}

void advise(Abilities& abilities, const char* gain, const perf::Refusal& refusal) {
    abilities.advice.push_back(fmt::format("For {}: {}; {}.", gain, refusal.reason, refusal.remedy));
}

void try_hardware(Abilities& abilities) {
    const perf::CorePmus cores = perf::core_pmus();
    abilities.pmu = cores.count > 0;
    if (const int error = Counter(perf::attributes_for(kCycles)).error(); error != 0) {
        if (!abilities.pmu) abilities.counters = 0;
        advise(abilities, "hardware events", perf::explain_refusal(error, kCycles));
        return;
    }
    abilities.counters = count_counters();
    abilities.user_reads = user_reads_work(cores);
    if (!*abilities.user_reads) {
#if defined(__x86_64__)
        constexpr char kSwitch[] = "write 1 to /sys/bus/event_source/devices/cpu*/rdpmc";
#else
        constexpr char kSwitch[] = "run 'sysctl kernel.perf_user_access=1', on Linux 5.17 or later";
#endif
        abilities.advice.push_back(
            fmt::format("For counter reads without system calls: an administrator can {}.", kSwitch));
    }
    if (perf::read_number("/proc/sys/kernel/nmi_watchdog") == 1) {
        abilities.advice.emplace_back("For one more counter: an administrator can run 'sysctl kernel.nmi_watchdog=0'.");
    }
}

void try_rate(Abilities& abilities) {
    timespec tick{};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    abilities.highest_rate = 1'000'000'000 / std::max(1L, tick.tv_nsec);
    perf_event_attr clock = perf::attributes_for(kTaskClock);
    clock.sample_period = 1'000'000'000 / kHighestRate;
    const int error = Counter(clock).error();
    abilities.perf_event = error == 0;
    if (error != 0) {
        advise(abilities, "higher rates, and page faults by function", perf::explain_refusal(error, kTaskClock));
        return;
    }
    const long limit = perf::read_number("/proc/sys/kernel/perf_event_max_sample_rate").value_or(kHighestRate);
    abilities.highest_rate = std::clamp(limit, abilities.highest_rate, kHighestRate);
    if (limit < kHighestRate) {
        abilities.advice.emplace_back(
            "For higher rates: an administrator can run 'sysctl kernel.perf_event_max_sample_rate=100000'.");
    }
}

void try_privileges(Abilities& abilities) {
    const perf_event_attr both = perf::attributes_for(kTaskClock, Modes::both);
    if (const int error = Counter(both).error(); error != 0) {
        advise(abilities, "events in kernel mode", perf::explain_refusal(error, kTaskClock, Modes::both));
    }
    if (const int error = Counter(both, -1, 0).error(); error == EACCES || error == EPERM) {
        advise(abilities, "node-wide counts", perf::explain_refusal(error, kTaskClock, Modes::both, true));
    }
}

}  // namespace

Abilities try_abilities() {
    Abilities abilities;
    abilities.paranoid = perf::read_number("/proc/sys/kernel/perf_event_paranoid");
    try_hardware(abilities);
    try_rate(abilities);
    if (abilities.perf_event) try_privileges(abilities);
    return abilities;
}

}  // namespace strobo::inventory

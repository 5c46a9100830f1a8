#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/libstrobo/include/strobo.h"

namespace strobo::regions {

/// The unit of energy. Counts are whole numbers, and a joule is too coarse.
inline constexpr char kMicrojoules[] = "microjoules";

/// The figures of some finished calls.
struct Totals {
    int64_t calls = 0, wall_ns = 0, cpu_ns = 0;
    /// By event. Empty while there are no calls.
    std::vector<std::optional<double>> events;
    std::set<size_t> impossible_events;  ///< Missing for that reason.

    /// An event that either side lacks is missing from the sum.
    void add(const Totals& other) {
        if (other.calls == 0) return;
        events.resize(other.events.size(), 0.0);
        for (size_t event = 0; event < events.size(); event++) {
            if (!other.events[event]) events[event].reset();
            if (events[event]) *events[event] += *other.events[event];
        }
        impossible_events.insert(other.impossible_events.begin(), other.impossible_events.end());
        calls += other.calls;
        wall_ns += other.wall_ns;
        cpu_ns += other.cpu_ns;
    }
};

/// A name in one place of the nesting, and with one scope. It is the same for all threads, and is never freed.
struct Region {
    std::string name;
    const Region* parent = nullptr;
    strobo_scope scope = STROBO_SCOPE_THREAD;
    size_t index = 0;  ///< In the order in which regions were first begun.
    uint32_t collector_id = 0;
    Totals of_ended_threads;
};

inline const char* name_of(strobo_scope scope) {
    constexpr const char* kNames[] = {"thread", "core", "socket", "system"};
    return kNames[scope];
}

}  // namespace strobo::regions

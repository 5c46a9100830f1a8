#pragma once
// From two snapshots to the figures of each CPU, socket or box.

#include <set>

#include "offline/stat/session.h"
#include "runtime/hosted/exact_counts/derived.h"

namespace strobo::stat {

enum class Split : uint8_t { program, system, socket, cpu, box };

struct Place {
    std::string name;
    std::optional<int> socket, core;
    exact::Sums sums;
    std::vector<std::optional<double>> counted_shares;  ///< By event.
    std::set<size_t> impossible_events;
};

struct Figures {
    std::vector<Place> rows;  ///< None for a program or the whole system.
    Place total;
};

/// `usage` is that of the whole run, and is given only with its first and last snapshots.
Figures figures_between(const Session& session, Split split, const Snapshot& before, const Snapshot& after,
                        const std::optional<rusage>& usage = std::nullopt);

double seconds_of(const timeval& time);

}  // namespace strobo::stat

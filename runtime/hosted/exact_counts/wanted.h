#pragma once
// Event lists for exact counting. Its sets hold more than the sampler's: nothing here has to fit a signal handler.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/hosted/events/catalog.h"

namespace strobo::exact {

inline constexpr char kTscEvent[] = "msr/tsc/";
inline constexpr char kAperfEvent[] = "msr/aperf/";
inline constexpr char kMperfEvent[] = "msr/mperf/";
inline constexpr char kPackageEnergyEvent[] = "power/energy-pkg/";
inline constexpr char kDramEnergyEvent[] = "power/energy-ram/";

/// What a list is for. It decides what `default` holds.
enum class Subject : uint8_t { region, program, node };

struct Wanted {
    /// It has only a name if there is an `unresolved` error.
    events::Event event;
    /// Why perf_event has no such event here. A register may still have it.
    std::optional<events::EventError> unresolved;
    /// The set that exists to count this event, if any. At least one such event of each set must be counted.
    std::string set;
};

/// Whether it counts sockets, and so neither a thread nor a CPU.
bool is_uncore(const Wanted& wanted);

/// Expands the sets and resolves the names. Empty for `none`. Throws EventError for a malformed list or an unknown
/// name.
std::vector<Wanted> resolve_wanted(std::string_view list, Subject subject, const events::Catalog& catalog);

/// Throws an EventError for an event that was named and is not counted, and for a set that has none of its own events.
/// `problems` has an entry for each event, which is missing for those that are counted.
void require_counted(const std::vector<Wanted>& wanted, const std::vector<std::optional<events::EventError>>& problems);

}  // namespace strobo::exact

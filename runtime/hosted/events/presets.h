#pragma once
// PAPI's presets, from the definitions that PAPI itself ships.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/hosted/events/event.h"

namespace strobo::events {

/// Names a papi_events.csv, which replaces the built-in one for the CPUs that it knows.
inline constexpr char kPapiTableVariable[] = "STROBO_PAPI_TABLE";

struct WeightedName {
    double weight;
    std::string name;
};

/// Every preset, whether or not some CPU has it.
std::vector<Listing> list_presets();

/// The native events that a preset, in lower case, adds up on the first of these models that PAPI knows.
/// Empty if PAPI does not define it there as a weighted sum. Throws EventError if the definition is known to count
/// something else than its name says, or if the user's table can't be read.
std::vector<WeightedName> preset_terms(const std::vector<std::string>& models, const std::string& preset);

/// The same in the kernel's generic events, for the presets that those match on this vendor's CPUs.
std::vector<WeightedName> generic_preset_terms(const std::string& preset, bool intel);

}  // namespace strobo::events

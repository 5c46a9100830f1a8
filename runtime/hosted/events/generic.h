#pragma once
// The names that perf gives the kernel's own events, which are the same on every CPU.

#include <optional>
#include <string>
#include <vector>

#include "runtime/hosted/events/event.h"

namespace strobo::events {

struct GenericEvent {
    Listing listing;
    std::string aliases;  ///< Separated by spaces.
    perf::Encoding encoding;
    perf::Usage usage = perf::Usage::none;
};

const std::vector<GenericEvent>& generic_events();

/// By name or alias in lower case, or as `rNNNN`.
std::optional<GenericEvent> find_generic(const std::string& name);

}  // namespace strobo::events

#pragma once
// The CPU vendors' own names, from libpfm4. LIBPFM_FORCE_PMU makes it answer for another model.

#include <optional>
#include <string>
#include <vector>

#include "runtime/hosted/events/event.h"

namespace strobo::events {

struct NativeEvent {
    perf::Encoding encoding;  ///< `on_core` is set only for the kernel's fixed types.
    std::string description;
};

/// Missing if libpfm4 has no such event or umask. Throws EventError if it has, but the rest of the name is wrong.
std::optional<NativeEvent> find_native(const std::string& name);

/// libpfm4's names for this CPU's core PMUs, such as "skx", the most specific first.
std::vector<std::string> native_core_models();

/// An event with umasks is listed once with each, and of an uncore PMU only the first box.
std::vector<Listing> list_native_events();

}  // namespace strobo::events

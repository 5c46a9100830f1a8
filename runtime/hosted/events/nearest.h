#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/hosted/events/event.h"

namespace strobo::events {

/// The name that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest_name(const std::string& typed, const std::vector<Listing>& listings);

}  // namespace strobo::events

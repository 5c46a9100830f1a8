#pragma once

#include "runtime/safe/settings/fallbacks.h"

namespace strobo::collector {

inline constinit settings::Fallbacks fallbacks{};

}  // namespace strobo::collector

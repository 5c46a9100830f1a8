#pragma once

#include <atomic>

namespace strobo::collector {

/// Set once the program has forbidden itself system calls that the collector needs. From then on a wrapper makes no
/// call but the one that the program asked for.
inline constinit std::atomic<bool> is_confined{false};

}  // namespace strobo::collector

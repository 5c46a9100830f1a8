#pragma once

#include <cstdint>

namespace strobo::collector {

/// The width of the widest floating-point vectors that both the CPU and the kernel support. Signal-safe.
uint32_t widest_vector_bits() noexcept;

}  // namespace strobo::collector

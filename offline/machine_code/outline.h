#pragma once

#include "offline/machine_code/spins.h"

namespace strobo::machine_code {

/// What a function does around one stretch of its code.
struct Stretch {
    Extent extent;
    bool is_straight = false;  ///< It is known to lie in none of the function's loops.
    /// Those that a loop around it runs again and again, and those anywhere in the function.
    Spins repeated, anywhere;
};

/// The stretches of the function that holds `address`. Empty if its flow can't be followed. Looking for spins takes
/// several times as long.
std::vector<Stretch> outline_of(Image& image, uint64_t address, bool with_spins);

}  // namespace strobo::machine_code

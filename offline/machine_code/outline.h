#pragma once

#include "offline/machine_code/image.h"

namespace strobo::machine_code {

struct Stretch {
    Extent extent;
    bool is_straight = false;  ///< It is known to lie in none of its function's loops.
};

/// The stretches of the function that holds `address`. Empty if its flow can't be followed.
std::vector<Stretch> outline_of(Image& image, uint64_t address);

}  // namespace strobo::machine_code

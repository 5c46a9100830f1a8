#pragma once

#include <map>

#include "offline/machine_code/outline.h"

namespace strobo::read {

/// Reads each function's outline once, as its addresses are asked for.
class Outlines {
public:
    /// Where there is no binary or its code can't be followed, the stretch is not straight.
    machine_code::Stretch at(symbols::Binary* binary, uint64_t offset);

private:
    std::map<symbols::Binary*, std::map<uint64_t, machine_code::Stretch>> by_end_;
};

}  // namespace strobo::read

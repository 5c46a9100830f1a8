#pragma once

#include <map>

#include "offline/machine_code/outline.h"

namespace strobo::read {

/// Reads each function's outline once, as its addresses are asked for.
class Outlines {
public:
    explicit Outlines(bool with_spins) : with_spins_(with_spins) {}

    /// Where there is no binary or its code can't be followed, the stretch is not straight and has no spins.
    machine_code::Stretch at(symbols::Binary* binary, uint64_t offset);
    bool may_read_counter(symbols::Binary& binary);

private:
    bool with_spins_;
    std::map<symbols::Binary*, std::map<uint64_t, machine_code::Stretch>> by_end_;
    std::map<symbols::Binary*, bool> counter_readers_;
};

}  // namespace strobo::read

#pragma once
// From the cycles of machine code to the loops that the programmer wrote.

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

struct SourceLoops {
    std::vector<profile::Loop> loops;
    std::vector<uint32_t> of_cycle;
    /// The blocks of remainders that the compiler has unrolled in full, each with its loop.
    std::map<uint32_t, uint32_t> remainders;
};

SourceLoops source_loops_of(Function& function);

}  // namespace strobo::machine_code

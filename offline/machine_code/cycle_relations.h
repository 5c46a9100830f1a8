#pragma once
// What the code alone says of whether two cycles are one loop of the source.

#include <set>

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

/// What some code does, in terms that stay the same when a compiler fuses or vectorises it.
struct Work {
    std::set<std::string> arithmetic;
    bool stores = false;
    bool approximates = false;  ///< It refines an estimate of a quotient or a root, with arithmetic of its own.

    [[nodiscard]] bool includes(const Work& part) const;
};

Work work_of(Function& function, const std::vector<uint32_t>& blocks);
bool do_different_work(Function& function, uint32_t first, uint32_t second);

/// Whether one cycle leads to the other within one iteration of the cycles around it.
bool runs_before(const Function& function, uint32_t first, uint32_t second);

/// A compiler may copy a loop's last test, and let the copy jump back to a later place, which makes a cycle in a cycle.
bool repeats_test_of_parent(const Function& function, uint32_t cycle);

}  // namespace strobo::machine_code

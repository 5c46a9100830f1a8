#pragma once
// Runs code one instruction at a time, on x86-64. The true stack comes from watching calls and returns, so it owes
// nothing to unwind information.

#include <functional>
#include <string>

namespace strobo::test {

/// How the walk did, with one try at each instruction.
struct Tally {
    size_t steps;
    size_t exact;  ///< Whole, and every frame is right.
    size_t wrong;  ///< With a false caller, with a gap that is not marked, or whole though a frame is missing.
    std::string first_inexact, first_wrong;
};

/// Before it starts, it fills the stack below with return addresses of calls that are over.
Tally walk_at_every_instruction(const std::function<void()>& job);

}  // namespace strobo::test

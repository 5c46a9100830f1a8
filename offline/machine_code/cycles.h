#pragma once
// The loops of a flow graph. Each is a set of blocks that all lead to each other, so a loop that the compiler has given
// several entries is found like any other.

#include "offline/machine_code/flow_graph.h"

namespace strobo::machine_code {

struct Cycle {
    uint32_t parent = profile::kNoLoop;  ///< Lower than its own index.
    uint32_t header = 0;                 ///< The block that each iteration starts with.
    std::vector<uint32_t> blocks;        ///< By address, with those of the cycles inside it.
    bool is_innermost = true;

    [[nodiscard]] bool holds(uint32_t block) const;
};

/// Throws Unfollowable if they are nested more deeply than any source would be.
std::vector<Cycle> cycles_of(const FlowGraph& graph);

/// The blocks of an innermost cycle, each after those that lead to it within one iteration.
std::vector<uint32_t> in_running_order(const FlowGraph& graph, const Cycle& cycle);

}  // namespace strobo::machine_code

#pragma once

#include <stdexcept>

#include "offline/machine_code/image.h"

namespace strobo::machine_code {

/// Its message says why a function's loops can't be known, as a clause.
struct Unfollowable : std::runtime_error {
    using runtime_error::runtime_error;
};

struct Block {
    size_t first = 0, end = 0;  ///< Indexes into the body's code.
    /// Only among the blocks that the entry leads to. The others are padding and the handlers of exceptions.
    std::vector<uint32_t> successors, predecessors;
    bool leaves = false;  ///< It can also jump out of the function.
};

struct FlowGraph {
    std::vector<Block> blocks;  ///< By address.
    uint32_t entry = 0;
};

/// Throws Unfollowable rather than leave out an edge.
FlowGraph flow_graph_of(const Body& body, Image& image);

}  // namespace strobo::machine_code

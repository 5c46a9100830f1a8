#pragma once
// A cube holds one metric by owner, column of time and key. A key is a stack, a file, a pair of ranks or the like. The
// page adds up the cells that its selection keeps. docs/internals/page.md says how a cube is made to fit.

#include <functional>
#include <vector>

#include "offline/export/page/axes.h"

namespace strobo::exports::page {

struct Cell {
    uint32_t column = 0, key = 0;
    double amount = 0;
    double squares = 0;  ///< As in analysis::Tally.
};

struct Cube {
    /// Appends an owner's cells, in any order.
    std::function<void(const Owner&, std::vector<Cell>&)> cells_of;
    /// The key that takes this one's amounts where they are too small for a cell of their own.
    std::function<uint32_t(uint32_t)> rest_of;
    /// A key that says less and is tried before that, such as the same stack without its lines.
    std::function<uint32_t(uint32_t)> simpler = [](uint32_t key) { return key; };
    size_t most_cells = 0;
    bool in_seconds = false;
    /// Whether it must have every owner in every column, whatever the size. Levels always do: they do not add up.
    bool needs_both = false, is_level = false;
};

/// Null if it has no cell.
Json cube_data(const Cube& cube, const Axes& axes, Packer& packer);

}  // namespace strobo::exports::page

#pragma once
// A function that ends in a jump to another leaves no frame on the stack. But its caller's instruction says that it
// was called, and its own code says where it can have gone on to.

#include <functional>
#include <vector>

#include "offline/symbols/linkage.h"

namespace strobo::symbols {

/// Whether the next frame is that of this function of the same file, or for null, of another file.
using IsReached = std::function<bool(const Symbol* function)>;

/// The last bytes of the jumps that lead from `entry` to the next frame, in their order. Empty unless there is just one
/// such way.
std::vector<uint64_t> tail_jumps(const Symbol& entry, const SymbolTable& symbols, const Linkage& linkage,
                                 const IsReached& is_reached);

}  // namespace strobo::symbols

#pragma once
// Loops that wait without calling anything that the collector wraps.

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

/// What such loops wait for.
struct Spins {
    bool on_counter = false;  ///< For the processor's counter to reach a deadline.
    bool on_memory = false;   ///< For something else to change a value.

    Spins& operator|=(Spins other) { return *this = {on_counter || other.on_counter, on_memory || other.on_memory}; }
};

/// A search of the binary's bytes, which is far quicker than decoding them.
bool may_read_counter(const Image& image);

/// Looks into the small functions of the same binary that are called directly, and into those that they call.
class SpinFinder {
public:
    explicit SpinFinder(Image& image) : image_(image) {}

    /// For each block: the spin that its loop is, and those in the functions that it calls. `function` must have found
    /// its cycles.
    std::vector<Spins> spins_by_block(Function& function, int depth = 2);

private:
    Spins spins_of_callee(const Instruction& call, int depth);
    bool gives_counter(Function& function, size_t at, int depth);
    bool waits_for_counter(Function& function, const Cycle& cycle);
    std::optional<Body> callee_up_to(uint64_t bytes, const Instruction& call);

    Image& image_;
    /// Both by the call's target, and by the depth that is left.
    std::map<std::pair<uint64_t, int>, Spins> spins_;
    std::map<std::pair<uint64_t, int>, bool> counter_readers_;
};

}  // namespace strobo::machine_code

#pragma once
// Loops that wait without calling anything that the collector wraps.

#include <set>

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

/// What such loops wait for.
struct Spins {
    bool on_counter = false;  ///< For the processor's counter to reach a deadline.
    bool on_memory = false;   ///< For something else to change a value.

    Spins& operator|=(Spins other) { return *this = {on_counter || other.on_counter, on_memory || other.on_memory}; }
};

using SymbolNames = std::set<std::string, std::less<>>;

/// Looks into the small functions of the same binary that are called directly, and into those that they call.
class SpinFinder {
public:
    static constexpr int kLevelsOfCalls = 2;

    /// `foreign_readers` are functions of other binaries that give the counter.
    explicit SpinFinder(Image& image, SymbolNames foreign_readers = {})
        : image_(image), foreign_readers_(std::move(foreign_readers)) {}

    /// For each block: the spin that its loop is, and those in the functions that it calls. `function` must have found
    /// its cycles.
    std::vector<Spins> spins_by_block(Function& function, int depth = kLevelsOfCalls);
    /// Those of the function itself that do no work: they call only what gives the counter, or what calls nothing.
    Spins bare_spins_in(Extent extent);
    /// Whether it is a small function that reads the counter, or calls one that does.
    bool is_counter_reader(Extent extent, int depth = kLevelsOfCalls - 1);

private:
    Spins spins_of_callee(const Instruction& call, int depth);
    bool gives_counter(Function& function, size_t at, int depth);
    bool waits_for_counter(Function& function, const Cycle& cycle);
    bool does_no_work(Function& function, const Cycle& cycle);
    std::optional<Extent> extent_of_callee(const Instruction& call);
    /// Its code is empty unless the extent is known, and has no more bytes than that.
    Body body_up_to(uint64_t bytes, std::optional<Extent> extent);

    Image& image_;
    SymbolNames foreign_readers_;
    /// Both by the call's target, and by the depth that is left.
    std::map<std::pair<uint64_t, int>, Spins> spins_;
    std::map<std::pair<uint64_t, int>, bool> counter_readers_;
};

}  // namespace strobo::machine_code

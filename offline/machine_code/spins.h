#pragma once
// Loops that wait without calling anything that the collector wraps.

#include <set>

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

/// What such loops wait for.
struct Spins {
    bool on_counter = false;  ///< For the processor's counter to reach a deadline.
    bool on_memory = false;   ///< For something else to change a value.
};

using SymbolNames = std::set<std::string, std::less<>>;

/// Looks into the small functions of the same binary that are called directly, and into those that they call.
class SpinFinder {
public:
    static constexpr int kLevelsOfCalls = 2;

    /// `foreign_readers` are functions of other binaries that give the counter.
    explicit SpinFinder(Image& image, SymbolNames foreign_readers = {})
        : image_(image), foreign_readers_(std::move(foreign_readers)) {}

    /// Only loops that do no work count: they call nothing but what gives the counter, and helpers that call nothing.
    Spins spins_in(Extent extent);
    /// Whether it is a small function that reads the counter, or calls one that does.
    bool is_counter_reader(Extent extent, int depth = kLevelsOfCalls - 1);

private:
    bool gives_counter(Function& function, size_t at, int depth);
    bool waits_for_counter(Function& function, const Cycle& cycle);
    bool does_no_work(Function& function, const Cycle& cycle);
    std::optional<Extent> extent_of_callee(const Instruction& call);
    /// Its code is empty unless the extent is known and small.
    Body body_of_helper(std::optional<Extent> extent);

    Image& image_;
    SymbolNames foreign_readers_;
    /// By the function's address, and by the depth that is left.
    std::map<std::pair<uint64_t, int>, bool> counter_readers_;
};

}  // namespace strobo::machine_code

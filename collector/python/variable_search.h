#pragma once
// Finds the variables that a thread's Python frames can reach. The thread may not hold the GIL, and frames have stale
// pointers, so every read goes through the kernel, and some of what is found is no variable. All of it is signal-safe.

#include <span>

#include "collector/python/layout.h"

namespace strobo::collector::python {

struct Variable {
    uintptr_t slot;  ///< The word that points to its object.
    bool is_int;
    bool operator==(const Variable&) const = default;
};

/// The low bits of an int. Of any other object, its first field: a float's bits, or where an iterator has got to.
uint64_t value_of(const Layout& layout, Variable variable) noexcept;

/// Looks at the frames' locals and stacks, and from there at globals, attributes, closures and the starts of lists.
class VariableSearch {
public:
    static constexpr size_t kMostFound = 512;
    struct Found {
        Variable variable;
        uint64_t value;
    };

    /// Those that are nearest to the frames come first. The result lasts until the next call.
    std::span<const Found> run(const Layout& layout, uintptr_t thread_state) noexcept;

private:
    enum class Kind : uint8_t { none, integer, dict, list, cell, instance, other };
    /// Words that may point to objects.
    struct Block {
        uintptr_t start;
        uint8_t count, stride, depth;
    };
    static constexpr size_t kMostWords = 128;

    void add_frames(uintptr_t thread_state) noexcept;
    void add_block(Block block) noexcept;
    void add_insides(uintptr_t object, Kind kind, uint8_t depth) noexcept;
    void add_newest_entries(uintptr_t keys, uint8_t depth) noexcept;
    void read_block(Block block) noexcept;
    Kind kind_of(uintptr_t type) noexcept;

    const Layout* layout_;
    size_t block_count_, found_count_;
    Block blocks_[96];
    Found found_[kMostFound];
    struct {
        uintptr_t type;
        Kind kind;
    } known_types_[61];
};

}  // namespace strobo::collector::python

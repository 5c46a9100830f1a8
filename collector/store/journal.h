#pragma once

#include <atomic>
#include <optional>
#include <string_view>

#include "collector/system/own_memory.h"

namespace strobo::collector {

/// A list of items that any thread adds to, without a lock, for the writer to read in order. Signal-safe.
class Journal {
    struct Chunk;

public:
    static constexpr size_t kMaxItemBytes = size_t{48} * 1024;

    struct Item {
        uint8_t tag;
        std::string_view bytes;  ///< Aligned to 8.
    };
    /// A reader's place. A zeroed one is at the start.
    struct Cursor {
        Chunk* chunk;
        uint32_t offset;
    };

    constexpr explicit Journal(InChild fate) noexcept : fate_(fate) {}

    /// The item's bytes are its parts in a row. It gives their place, or null if they are too many or there is no
    /// memory.
    const char* add(uint8_t tag, std::initializer_list<std::string_view> parts) noexcept;

    /// The item at the cursor, once it is whole.
    std::optional<Item> peek(Cursor& cursor) const noexcept;
    /// Moves past the item that `peek` gave.
    static void advance(Cursor& cursor, const Item& item) noexcept;
    /// Gives back the memory before the cursor, which no reader will look at again.
    void discard_before(const Cursor& cursor) noexcept;
    /// In a forked child, which starts afresh.
    void forget() noexcept;

private:
    Chunk* chunk_at(std::atomic<Chunk*>& link) const noexcept;

    InChild fate_;
    std::atomic<Chunk*> first_ = nullptr, last_ = nullptr;
    Chunk* oldest_in_use_ = nullptr;
};

}  // namespace strobo::collector

#pragma once

#include <cstdint>

#include "collector/system/memory.h"

namespace strobo::collector {

/// How to get from the frame at one address to its caller's. Registers go by their DWARF numbers.
struct alignas(8) Rule {
    enum class Kind : uint8_t {
        unknown,
        unknown_without_file,  ///< To be asked again if the module's file turns out to have more.
        presumed,              ///< As `inferred`, but by way of a call that may never return.
        inferred,              ///< As `return_on_stack`, but read from the code: check where it leads.
        return_on_stack,
        return_in_register,  ///< `return_offset` is the register's number.
        outermost,
        signal_return,
    };
    /// Where the caller's value of a register is. With `in_register`, the offset is that register's number.
    enum class Saved : uint8_t { unchanged, near_return, near_fp, near_sp, in_register, lost };

    /// Added to `base` if a function that realigns the stack has stored the old stack pointer. `frame_offset` then
    /// holds a `StoredFrame`.
    static constexpr uint8_t kStored = 0x80;
    struct StoredFrame {
        int16_t place;  ///< Of the stored word, from the base register.
        int16_t added;  ///< To that word.
    };

    Kind kind;
    uint8_t base;  ///< The caller's stack pointer is this register plus `frame_offset`.
    Saved fp, extra;
    int32_t frame_offset;
    int32_t return_offset;  ///< From the caller's stack pointer.
    int16_t fp_offset, extra_offset;

    /// Whether unwind information vouches for it.
    [[nodiscard]] bool is_described() const noexcept { return kind > Kind::inferred; }
    [[nodiscard]] bool is_from_code() const noexcept { return kind == Kind::presumed || kind == Kind::inferred; }
    [[nodiscard]] int base_register() const noexcept { return base & ~kStored; }
};

/// A loaded module's unwind information.
struct UnwindTables {
    uintptr_t header;      ///< Its .eh_frame_hdr; 0 if it has none.
    AddressRange segment;  ///< The one around that.
};

}  // namespace strobo::collector

#pragma once

#include <cstdint>

namespace strobo::collector {

/// How to get from the frame at one address to its caller's.
struct alignas(8) Rule {
    enum class Kind : uint8_t {
        unknown,
        return_on_stack,
        return_in_link_register,
        outermost,
        signal_return,
    };
    /// The caller's stack pointer is this register plus `frame_offset`, or for `word_at_fp`, the word stored there.
    enum class Base : uint8_t { sp, fp, extra, word_at_fp };
    /// Where the caller's value of a register is.
    enum class Saved : uint8_t { unchanged, near_return, near_fp, lost };

    Kind kind;
    Base base;
    Saved fp, extra;
    int32_t frame_offset;
    int32_t return_offset;  ///< From the caller's stack pointer.
    int16_t fp_offset, extra_offset;
};

/// A loaded module's unwind information.
struct UnwindTables {
    uintptr_t header;      ///< Its .eh_frame_hdr; 0 if it has none.
    uintptr_t start, end;  ///< The segment around that. Nothing else is read.
};

}  // namespace strobo::collector

#pragma once
// As much of an x86-64 instruction as following a stack frame takes. Signal-safe.

#include <cstdint>
#include <span>

namespace strobo::collector {

/// Registers go by their DWARF numbers.
struct X86Instruction {
    static constexpr size_t kMaxSize = 15;
    static constexpr int kNone = -1;

    enum class Action : uint8_t {
        stop,         ///< Invalid, privileged or a trap.
        other,        ///< Nothing but `spoiled`.
        copy,         ///< to = from + offset
        load,         ///< to = word at (from + offset)
        store,        ///< word at (to + offset) = from
        exchange,     ///< to and from
        compare,      ///< to and from
        push,         ///< from
        push_loaded,  ///< word at (from + offset)
        pop,          ///< to
        leave,
        jump,    ///< By `offset`, from the next instruction.
        branch,  ///< The same, or not.
        call,
        jump_by_slot,  ///< To the address that is stored at `offset` from the next instruction, as in a PLT.
        call_by_slot,
        jump_computed,
        call_computed,
        ret,  ///< Pops `offset` more bytes.
    };

    Action action = Action::stop;
    uint8_t size = 0;  ///< 0 if it is invalid.
    int to = kNone, from = kNone;
    int32_t offset = 0;
    uint16_t spoiled = 0;  ///< A bit for each general register that gets some other value.
};

X86Instruction decode_x86(std::span<const uint8_t> bytes) noexcept;

}  // namespace strobo::collector

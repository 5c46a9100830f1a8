#pragma once
// The fields of an x86-64 instruction, whatever it does. Signal-safe.

#include <cstdint>
#include <span>

namespace strobo::collector {

/// Registers go by their numbers in machine code.
struct X86Encoding {
    static constexpr int kNoBase = -1, kRelativeToPc = -2;

    uint8_t size;  ///< 0 if it is invalid, cut off, or of no use outside the kernel.
    uint8_t map;   ///< 0 for one-byte opcodes, then 1 for 0F, 2 for 0F 38 and 3 for 0F 3A.
    uint8_t opcode;
    bool is_vector;  ///< With a VEX, EVEX or XOP prefix.
    bool has_rex, is_64_bit, is_16_bit;
    uint8_t repeat;  ///< F2, F3 or 0.
    int reg;         ///< Its low three bits may extend the opcode.
    int rm;          ///< A register; -1 if the operand is in memory, or if there is none.
    int third;       ///< The register in a vector prefix.
    int in_opcode;   ///< The register in the opcode's low bits.
    int base;        ///< Of the operand in memory, if that is no more than base plus displacement.
    int32_t displacement, immediate;
};

X86Encoding split_x86(std::span<const uint8_t> bytes) noexcept;

}  // namespace strobo::collector

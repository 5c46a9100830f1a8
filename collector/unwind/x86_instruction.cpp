#include "collector/unwind/x86_instruction.h"

#include <algorithm>

#include "collector/unwind/x86_encoding.h"

namespace strobo::collector {
namespace {

using X86Action = X86Instruction::Action;

constexpr int dwarf_number(int encoded) noexcept {
    constexpr int kFirstEight[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return encoded < 0 ? X86Instruction::kNone : encoded < 8 ? kFirstEight[encoded] : encoded;
}

constexpr uint16_t bit_for(int encoded) noexcept { return encoded < 0 ? 0 : 1 << dwarf_number(encoded); }

constexpr uint16_t kRax = bit_for(0), kRcx = bit_for(1), kRdx = bit_for(2), kRbx = bit_for(3), kRsi = bit_for(6),
                   kRdi = bit_for(7), kR11 = bit_for(11);
constexpr uint16_t kSpoiledByCalls = kRax | kRcx | kRdx | kRsi | kRdi | bit_for(8) | bit_for(9) | bit_for(10) | kR11;

/// Without a REX prefix, byte registers 4 to 7 are the second bytes of the first four.
uint16_t bit_for_byte(const X86Encoding& code, int encoded) noexcept {
    return bit_for(!code.has_rex && encoded >= 4 ? encoded - 4 : encoded);
}

bool opcode_within(const X86Encoding& code, int first, int last) noexcept {
    return code.opcode >= first && code.opcode <= last;
}

uint16_t spoiled_in_one_byte_map(const X86Encoding& code) noexcept {
    const bool on_bytes = code.opcode % 2 == 0;
    const uint16_t reg = on_bytes ? bit_for_byte(code, code.reg) : bit_for(code.reg);
    const uint16_t rm = on_bytes ? bit_for_byte(code, code.rm) : bit_for(code.rm);
    const int variant = code.reg & 7;
    switch (code.opcode) {
        case 0x00 ... 0x37:  // add, or, adc, sbb, and, sub, xor
            return code.opcode % 8 < 2 ? rm : code.opcode % 8 < 4 ? reg : kRax;
        case 0x63:  // movsxd
        case 0x69:  // imul
        case 0x6b:
        case 0x8a ... 0x8b:  // mov
        case 0x8d:           // lea
            return reg;
        case 0x80 ... 0x83:  // arithmetic, or cmp
            return variant == 7 ? 0 : rm;
        case 0x86 ... 0x87:  // xchg
            return reg | rm;
        case 0x88 ... 0x89:  // mov
        case 0xc6 ... 0xc7:
        case 0xc0 ... 0xc1:  // shifts
        case 0xd0 ... 0xd3:
        case 0xfe ... 0xff:  // inc, dec
            return rm;
        case 0x8c:  // mov from a segment register
            return bit_for(code.rm);
        case 0x90 ... 0x97:  // nop, xchg
            return code.in_opcode == 0 ? 0 : kRax | bit_for(code.in_opcode);
        case 0x98:           // cdqe
        case 0x9f ... 0xa1:  // lahf, mov
        case 0xd7:           // xlat
            return kRax;
        case 0x99:  // cqo
            return kRdx;
        case 0xa4 ... 0xa7:  // strings
        case 0xaa ... 0xaf:
            return kRax | kRcx | kRsi | kRdi;
        case 0xb0 ... 0xb7:  // mov
            return bit_for_byte(code, code.in_opcode);
        case 0xb8 ... 0xbf:
            return bit_for(code.in_opcode);
        case 0xdf:  // fnstsw
            return variant == 4 && code.rm >= 0 ? kRax : 0;
        case 0xf6 ... 0xf7:  // test; not, neg; mul, div
            return variant < 2 ? 0 : variant < 4 ? rm : kRax | kRdx;
        default:
            return 0;
    }
}

uint16_t spoiled_in_two_byte_map(const X86Encoding& code) noexcept {
    const uint16_t reg = bit_for(code.reg), rm = bit_for(code.rm);
    switch (code.opcode) {
        case 0x00:           // sldt, str
        case 0xa4 ... 0xa5:  // shld, shrd, and the bit tests that write
        case 0xab ... 0xad:
        case 0xb3:
        case 0xbb:
            return rm;
        case 0xba:
            return (code.reg & 7) == 4 ? 0 : rm;
        case 0x01:  // rdtscp, xgetbv
        case 0x31:  // rdtsc
        case 0x33:  // rdpmc
            return kRax | kRcx | kRdx;
        case 0x02 ... 0x03:  // lar, lsl
        case 0x50:           // movmskps
        case 0xaf:           // imul
        case 0xb6 ... 0xb8:  // movzx, popcnt
        case 0xbc ... 0xbf:  // bsf, bsr, movsx
        case 0xc5:           // pextrw
        case 0xd7:           // pmovmskb
            return reg;
        case 0x05:  // syscall
            return kRax | kRcx | kR11;
        case 0x1e:  // rdssp
            return code.repeat == 0xf3 && (code.reg & 7) == 1 ? rm : 0;
        case 0x2c ... 0x2d:  // conversions of a scalar
        case 0x78 ... 0x79:
            return code.repeat != 0 ? reg : 0;
        case 0x40 ... 0x4f:  // cmov
            return code.is_vector ? 0 : reg;
        case 0x7e:  // movd
            return code.repeat == 0xf3 ? 0 : rm;
        case 0x90 ... 0x9f:  // set, or kmov
            return !code.is_vector ? bit_for_byte(code, code.rm) : code.opcode == 0x93 ? reg : 0;
        case 0xa2:  // cpuid
            return kRax | kRbx | kRcx | kRdx;
        case 0xae:  // rdfsbase
            return code.repeat == 0xf3 ? rm : 0;
        case 0xb0 ... 0xb1:  // cmpxchg, rdrand
        case 0xc7:
            return rm | kRax | kRdx;
        case 0xc0 ... 0xc1:  // xadd
            return reg | rm;
        case 0xc8 ... 0xcf:  // bswap
            return bit_for(code.in_opcode);
        default:
            return 0;
    }
}

uint16_t spoiled_by(const X86Encoding& code) noexcept {
    if (code.map == 0) return spoiled_in_one_byte_map(code);
    if (code.map == 1) return spoiled_in_two_byte_map(code);
    if (code.map == 2 && code.is_vector && code.opcode == 0xf3) return bit_for(code.third);                      // blsr
    if (code.map == 2 && code.is_vector && code.opcode == 0xf6) return bit_for(code.third) | bit_for(code.reg);  // mulx
    if (code.map <= 3 && code.opcode >= 0xf0) return bit_for(code.reg);             // crc32, movbe and the rest of BMI
    if (code.map == 3 && opcode_within(code, 0x14, 0x17)) return bit_for(code.rm);  // pextr
    if (code.map == 3 && opcode_within(code, 0x60, 0x63)) return kRcx;              // pcmpistri
    return 0;
}

X86Instruction doing(X86Action action, int to = -1, int from = -1, int32_t offset = 0) noexcept {
    return {action, 0, dwarf_number(to), dwarf_number(from), offset};
}

X86Instruction spoiling(X86Instruction instruction, uint16_t registers) noexcept {
    instruction.spoiled = registers;
    return instruction;
}

X86Instruction computation(const X86Encoding& code) noexcept {
    return spoiling(doing(X86Action::other), spoiled_by(code));
}

/// The ways in which a whole register is copied or compared.
X86Instruction data_movement(const X86Encoding& code) noexcept {
    const bool in_memory = code.rm < 0;
    switch (code.is_64_bit ? code.opcode : 0) {
        case 0x89:
            if (in_memory) return doing(X86Action::store, code.base, code.reg, code.displacement);
            return doing(X86Action::copy, code.rm, code.reg);
        case 0x8b:
            if (in_memory) return doing(X86Action::load, code.reg, code.base, code.displacement);
            return doing(X86Action::copy, code.reg, code.rm);
        case 0x8d:
            return doing(X86Action::copy, code.reg, code.base, code.displacement);
        case 0x81:
        case 0x83: {
            const bool adds = (code.reg & 7) == 0, subtracts = (code.reg & 7) == 5 && code.immediate != INT32_MIN;
            if (in_memory || !(adds || subtracts)) return computation(code);
            return doing(X86Action::copy, code.rm, code.rm, adds ? code.immediate : -code.immediate);
        }
        case 0x39:
        case 0x3b:
            return doing(X86Action::compare, code.rm, code.reg);
        case 0x87:
            return in_memory ? computation(code) : doing(X86Action::exchange, code.rm, code.reg);
        case 0x91 ... 0x97:
            return doing(X86Action::exchange, 0, code.in_opcode);
        default:
            return computation(code);
    }
}

X86Instruction indirect_transfer(const X86Encoding& code) noexcept {
    const bool by_slot = code.base == X86Encoding::kRelativeToPc;
    switch (code.reg & 7) {
        case 0 ... 1:
            return computation(code);
        case 2:
            return spoiling(
                doing(by_slot ? X86Action::call_by_slot : X86Action::call_computed, -1, -1, code.displacement),
                kSpoiledByCalls);
        case 4:
            return doing(by_slot ? X86Action::jump_by_slot : X86Action::jump_computed, -1, -1, code.displacement);
        case 6:
            if (code.rm >= 0) return doing(X86Action::push, -1, code.rm);
            return doing(X86Action::push_loaded, -1, code.base, code.displacement);
        default:
            return doing(X86Action::stop);
    }
}

X86Instruction meaning_of(const X86Encoding& code) noexcept {
    if (code.map != 0) {
        const bool branches = code.map == 1 && !code.is_vector && opcode_within(code, 0x80, 0x8f);
        return branches ? doing(X86Action::branch, -1, -1, code.immediate) : computation(code);
    }
    switch (code.opcode) {
        case 0x50 ... 0x57:
            return doing(X86Action::push, -1, code.in_opcode);
        case 0x58 ... 0x5f:
            return doing(X86Action::pop, code.in_opcode);
        case 0x68:
        case 0x6a:
        case 0x9c:
            return doing(X86Action::push);
        case 0x8f:
        case 0x9d:
            return doing(X86Action::pop, code.rm);
        case 0x70 ... 0x7f:
            return doing(X86Action::branch, -1, -1, code.immediate);
        case 0xe0 ... 0xe3:
            return spoiling(doing(X86Action::branch, -1, -1, code.immediate), kRcx);
        case 0xc2 ... 0xc3:
            return doing(X86Action::ret, -1, -1, code.immediate & 0xffff);
        case 0xc9:
            return doing(X86Action::leave);
        case 0xe8:
            return spoiling(doing(X86Action::call, -1, -1, code.immediate), kSpoiledByCalls);
        case 0xe9:
        case 0xeb:
            return doing(X86Action::jump, -1, -1, code.immediate);
        case 0xff:
            return indirect_transfer(code);
        default:
            return data_movement(code);
    }
}

}  // namespace

X86Instruction decode_x86(std::span<const uint8_t> bytes) noexcept {
    const X86Encoding code = split_x86(bytes.first(std::min(bytes.size(), X86Instruction::kMaxSize)));
    if (code.size == 0) return {};
    X86Instruction instruction = meaning_of(code);
    instruction.size = code.size;
    // Two zero bytes are padding far more often than an addition, and a 16-bit push or pop moves by no whole word.
    const bool is_padding = code.map == 0 && code.opcode == 0 && code.size == 2 && bytes[1] == 0;
    const bool uses_stack = instruction.action >= X86Action::push && instruction.action <= X86Action::leave;
    if (is_padding || (uses_stack && code.is_16_bit && !code.is_64_bit)) instruction.action = X86Action::stop;
    return instruction;
}

}  // namespace strobo::collector

#pragma once
// What the analysis needs to know of an architecture. LLVM decodes the bytes, and each architecture's file reads the
// text that it prints, which changes far less between its releases than its C++ interface does.

#include <map>
#include <span>

#include "offline/machine_code/instruction.h"
#include "offline/profile/machine_code.h"

namespace strobo::machine_code {

/// A constant plus multiples of named values. The arithmetic wraps around, as the machine's does.
struct Linear {
    std::map<std::string, uint64_t> terms;
    uint64_t constant = 0;

    static Linear of(const std::string& name) { return name.empty() ? Linear{} : Linear{{{name, 1}}}; }
    static Linear of(int64_t number) { return {{}, static_cast<uint64_t>(number)}; }
    [[nodiscard]] Linear plus(const Linear& other, int64_t factor = 1) const {
        Linear sum = *this;
        sum.constant += other.constant * factor;
        for (const auto& [name, multiple] : other.terms) {
            if ((sum.terms[name] += multiple * factor) == 0) sum.terms.erase(name);
        }
        return sum;
    }
};

/// What one instruction does. A register has one name whatever part of it is used, and those of the floating-point and
/// vector registers begin with "v".
struct Meaning {
    enum class Work : uint8_t { other, scalar_float, vector_float, vector_integer, vector_move };
    Work work = Work::other;
    uint16_t bits = 0;      ///< Of vector work.
    std::string operation;  ///< Of floating-point work. It is the same at every width, as "add" is.
    bool divides = false, takes_root = false, gathers = false;
    bool moves = false;          ///< It copies a value without changing it.
    bool reads_counter = false;  ///< The processor's own, which counts time.

    std::optional<Linear> address;  ///< Of its operand in memory.
    bool loads = false, stores = false;
    uint32_t bytes = 0;
    bool touches_vectors = false;  ///< It names a register whose name begins with "v".

    std::vector<std::string> reads, writes;  ///< Those that only form the address are not listed.
    std::vector<std::string> addends;        ///< Those of `reads` that are only added to the result.
    std::optional<Linear> result;            ///< Of integer arithmetic, where it is linear.
    /// A register that the access moves on, and by how much.
    std::optional<std::pair<std::string, Linear>> base_step;
};

/// Entry number i leads to `origin + (entry << shift)`.
struct JumpTable {
    uint64_t address = 0;
    uint32_t entry_bytes = 0;
    bool is_signed = false;
    uint64_t origin = 0;
    uint32_t shift = 0;
    uint64_t most_entries = 0;
    bool is_count_known = false;  ///< Otherwise the table ends at the first entry that leads to no instruction.
};

struct PossibleCall {
    uint64_t last_byte;
    uint64_t target;  ///< Of a direct one.
};

/// Adds what it finds in `code`, which lies at `address`.
template <typename Found>
using ByteSearch = void (*)(std::string_view code, uint64_t address, std::vector<Found>& found);
constexpr int kLongestShortLoop = 96;

struct InstructionSet {
    const char* triple;    ///< LLVM's name for it.
    const char* features;  ///< Those that LLVM is to decode.
    uint32_t least_size;   ///< Of an instruction.
    const char* stack_pointer;
    const char* frame_pointer;

    /// Sets `flow` and `target`, and writes the target in the text as an address.
    void (*find_flow)(Instruction& instruction);
    Meaning (*meaning_of)(const Instruction& instruction);
    /// The tables that the indirect jump `code[jump]` may use, the likeliest first.
    std::vector<JumpTable> (*jump_tables)(std::span<const Instruction> code, size_t jump);
    /// Whether it is part of a function's way out, so that an indirect jump after it is a call.
    bool (*leaves_frame)(const Instruction& instruction);
    bool (*sets_frame_pointer)(const Instruction& instruction);

    // These go by the bytes alone, which is far quicker than decoding, and so find some that are not there.
    ByteSearch<uint64_t> find_counter_readings;
    ByteSearch<uint64_t> find_short_loops;  ///< Branches that lead back by no more than kLongestShortLoop.
    ByteSearch<PossibleCall> find_calls;    ///< Those that are direct, or go through the GOT.
};

extern const InstructionSet kX86, kAarch64;

inline const InstructionSet& instruction_set(profile::Architecture architecture) {
    return architecture == profile::Architecture::aarch64 ? kAarch64 : kX86;
}

/// Puts `target` in the place of the last operand.
void set_target(Instruction& instruction, uint64_t target);
/// The instructions that lead straight to `code[last]`, from the nearest, and no more than `most`.
std::vector<const Instruction*> leading_to(std::span<const Instruction> code, size_t last, size_t most);
/// All instructions: those before `code[last]` from the nearest, and then those after it.
std::vector<const Instruction*> nearest_first(std::span<const Instruction> code, size_t last);

}  // namespace strobo::machine_code

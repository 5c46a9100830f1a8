#pragma once
// The machine code of sampled functions: its loops, what they are made of, and its lines. offline/machine_code works
// this out. Addresses are offsets in a module, as those of frames are.

#include <span>

#include "offline/profile/profile.h"

namespace strobo::profile {

constexpr uint32_t kNoLoop = UINT32_MAX;
/// Stands for the width of SVE's vectors, which is that of the CPU.
constexpr uint16_t kScalableBits = UINT16_MAX;

enum class Architecture : uint8_t { other, x86_64, aarch64 };

/// Counts of instructions.
struct Mix {
    uint32_t instructions = 0;
    /// Arithmetic, comparisons and conversions. Moves and bit operations are the same in scalar and in vector code.
    uint32_t scalar_float = 0, vector_float = 0;
    uint32_t divisions = 0, square_roots = 0, gathers = 0, calls = 0;
    uint32_t spills = 0;      ///< Loads and stores at a fixed place of the stack.
    uint16_t float_bits = 0;  ///< The widest of the `vector_float` instructions.
    uint16_t other_bits = 0;  ///< The widest integer arithmetic, load or store of a vector.

    Mix& operator+=(const Mix& other);
};

/// A loop of the source. The compiler may have made several copies of it, such as a vector loop and its remainder.
struct Loop {
    uint32_t parent = kNoLoop;  ///< Lower than its own index.
    uint64_t address = 0;       ///< Where its first copy starts.
    /// It is written in the function that holds the code if this is 0, and otherwise in one that was inlined.
    uint32_t inline_depth = 0;
    std::string function;
    uint32_t function_line = 0;
    std::string file;
    uint32_t line = 0;  ///< 0 when unknown.
};

/// One copy of a loop. The flags are only ever set for one that has no loop inside it.
struct LoopCopy {
    uint32_t loop = 0;
    /// It steps through its floating-point arrays element by element, and reaches them in no other way.
    bool contiguous = false;
    bool reduction = false;    ///< It adds up floating-point values, or keeps the least or the greatest.
    bool recurrence = false;   ///< An iteration needs a floating-point result of an earlier one in some other way.
    bool branches = false;     ///< Its iterations can take different ways.
    bool exits_early = false;  ///< It has more than one way out.
    bool sets_errno = false;   ///< It calls `sqrt` only to set errno.
    std::string math_callee;   ///< A function of the maths library that it calls for one value at a time.
    std::string other_callee;
};

/// Instructions of a loop that always run together.
struct LoopBlock {
    uint64_t start = 0, end = 0;
    uint32_t copy = 0;  ///< The innermost that holds it.
    Mix mix;
    std::vector<uint32_t> companions;  ///< Blocks of that copy which must have run if this one did.
};

/// A function is in several parts if the compiler has moved its cold code away.
struct CodePart {
    uint64_t start = 0, end = 0;
    std::string bytes;  ///< Empty for a function that was seen only as a caller.
};

/// The source of the instructions from `address` to the next run's. Files and names index FunctionCode::texts.
struct LineRun {
    uint64_t address = 0;
    uint32_t file = 0, line = 0;  ///< In the function that holds the code. The line is 0 when unknown.
    /// The innermost function that is inlined there, if any.
    uint32_t inlined = 0, inlined_file = 0, inlined_line = 0;
};

/// CPU time in the whole run, as it was recorded.
struct SampledAddress {
    uint64_t address = 0;
    uint64_t samples = 0, nanoseconds = 0;
    uint64_t math_nanoseconds = 0;  ///< In the call of the maths library that is made here.
};

/// Its blocks, lines, callees and samples are each in the order of their addresses.
struct FunctionCode {
    std::string module_path, build_id;
    std::string name;
    Architecture architecture = Architecture::other;
    std::string producer;         ///< The compiler, with its options if it recorded them.
    std::string problem;          ///< Why its loops are not known, as a clause. Empty if they are.
    std::vector<CodePart> parts;  ///< The first has the entry. There is always one.
    std::vector<Loop> loops;
    std::vector<LoopCopy> copies;
    std::vector<LoopBlock> blocks;
    std::vector<std::string> texts{""};
    std::vector<LineRun> lines;
    std::vector<std::pair<uint64_t, std::string>> callees;  ///< By the address of a call, or of a jump that leaves.
    std::vector<SampledAddress> samples;

    [[nodiscard]] bool holds(uint64_t address) const;
    /// Null outside loops.
    [[nodiscard]] const LoopBlock* block_at(uint64_t address) const;
    /// The loops around an address, from the outermost.
    [[nodiscard]] std::vector<uint32_t> loops_at(uint64_t address) const;
};

struct MachineCode {
    std::vector<FunctionCode> functions;  ///< By module, and then by entry.
    uint64_t nanoseconds = 0;             ///< Of all the run's samples, in these functions or elsewhere.

    /// Restores the order, and makes one function of those that are the same.
    void sort();
};

/// For the code of two parts of one run. Either may be null.
std::shared_ptr<const MachineCode> joined(const std::shared_ptr<const MachineCode>& first,
                                          const std::shared_ptr<const MachineCode>& second);

/// Finds the code that a profile's frames are in. The profile's machine code must outlast it.
class CodeIndex {
public:
    explicit CodeIndex(const Profile& profile);

    /// Null if it was not read.
    [[nodiscard]] const FunctionCode* at(ModuleId module, uint64_t address) const;
    [[nodiscard]] std::optional<ModuleId> module_of(const FunctionCode& code) const;

private:
    struct Entry {
        ModuleId module;
        uint64_t start;
        const FunctionCode* code;
    };
    std::vector<Entry> parts_;
};

}  // namespace strobo::profile

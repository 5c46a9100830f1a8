#pragma once

#include "offline/machine_code/cycles.h"
#include "offline/machine_code/instruction_set.h"

namespace strobo::machine_code {

/// A function under analysis. What an instruction means and where it came from are looked up when first needed.
class Function {
public:
    Function(Image& image, const Body& body);

    Image& image;
    const Body& body;
    FlowGraph graph;
    std::vector<Cycle> cycles;
    std::vector<uint32_t> cycle_of_block;  ///< The innermost, or kNoLoop.

    /// Throws Unfollowable, and then leaves no cycles.
    void find_cycles();
    /// False where that would throw.
    bool try_to_find_cycles();

    /// These take an index into the body's code. A call of the maths library counts as floating-point work.
    const Meaning& meaning(size_t at);
    /// The function that holds the instruction, and those inlined there. Empty without debug information.
    const std::vector<symbols::SourceFrame>& frames(size_t at);
    /// The readable name of what a call or a jump leads to. Empty if it is not known.
    [[nodiscard]] std::string callee(size_t at) const;

    /// Whether it is a fixed place of the stack.
    [[nodiscard]] bool is_stack_slot(const Linear& address) const;
    /// The instructions of a cycle that are in no cycle inside it.
    [[nodiscard]] std::vector<size_t> own_instructions(uint32_t cycle) const;
    profile::Mix mix_of(const Block& block);

private:
    const InstructionSet& set_;
    bool has_frame_pointer_;
    std::unordered_map<size_t, Meaning> meanings_;
    std::unordered_map<size_t, std::vector<symbols::SourceFrame>> frames_;
};

}  // namespace strobo::machine_code

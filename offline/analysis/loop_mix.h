#pragma once
// What a loop is made of. A sample lands some way after the instruction that was slow, so samples only tell which
// blocks ran, and how the time divides among a loop's copies. Within a copy, each instruction that ran counts once.

#include <map>

#include "offline/profile/machine_code.h"

namespace strobo::analysis {

class LoopMix {
public:
    /// Records time at an address whose innermost loop is this one.
    void add(const profile::FunctionCode& code, const profile::LoopBlock& block, double time);

    struct Result {
        profile::Mix counts;                 ///< Of the copy that took most time.
        const profile::LoopCopy* copy;       ///< That copy.
        std::optional<double> vector_share;  ///< Missing if it has no floating-point instruction.
        /// Of the costliest copy that has vector instructions, or 0. It may be profile::kScalableBits.
        uint16_t vector_bits = 0;
    };
    /// Missing if no time was added.
    [[nodiscard]] std::optional<Result> result() const;

private:
    struct Copy {
        const profile::FunctionCode* code = nullptr;
        double time = 0;
        std::vector<uint32_t> sampled_blocks;
    };
    std::map<const profile::LoopCopy*, Copy> copies_;
};

/// The widest vectors that every host of the run has. Missing unless that was recorded.
std::optional<uint32_t> cpu_vector_bits(const profile::Run& run);
/// In bits. Missing for SVE, unless all hosts are known to have one length.
std::optional<uint32_t> width_of(uint16_t vector_bits, const profile::Run& run);

}  // namespace strobo::analysis

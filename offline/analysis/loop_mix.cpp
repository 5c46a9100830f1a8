#include "offline/analysis/loop_mix.h"

#include <algorithm>
#include <set>

namespace strobo::analysis {
namespace {

profile::Mix mix_of_blocks_that_ran(const profile::FunctionCode& code, std::vector<uint32_t> open) {
    profile::Mix mix;
    for (std::set<uint32_t> seen; !open.empty();) {
        const uint32_t id = open.back();
        open.pop_back();
        if (!seen.insert(id).second) continue;
        mix += code.blocks[id].mix;
        open.insert(open.end(), code.blocks[id].companions.begin(), code.blocks[id].companions.end());
    }
    return mix;
}

}  // namespace

void LoopMix::add(const profile::FunctionCode& code, const profile::LoopBlock& block, double time) {
    if (time <= 0) return;
    Copy& copy = copies_[&code.copies[block.copy]];
    copy.code = &code;
    copy.time += time;
    copy.sampled_blocks.push_back(&block - code.blocks.data());
}

std::optional<LoopMix::Result> LoopMix::result() const {
    if (copies_.empty()) return std::nullopt;
    Result result{};
    double most = 0, most_with_vectors = 0, with_floats = 0, in_vectors = 0;
    for (const auto& [traits, copy] : copies_) {
        const profile::Mix mix = mix_of_blocks_that_ran(*copy.code, copy.sampled_blocks);
        const double floats = static_cast<double>(mix.scalar_float) + mix.vector_float;
        if (floats > 0) with_floats += copy.time, in_vectors += copy.time * mix.vector_float / floats;
        // Scalar arithmetic may have its operands moved in pairs, which doesn't make it vector code.
        const uint16_t bits = floats > 0 ? mix.float_bits : mix.other_bits;
        if (bits != 0 && copy.time > most_with_vectors) most_with_vectors = copy.time, result.vector_bits = bits;
        if (copy.time > most) most = copy.time, result.counts = mix, result.copy = traits;
    }
    if (with_floats > 0) result.vector_share = std::min(in_vectors / with_floats, 1.0);
    return result;
}

std::optional<uint32_t> cpu_vector_bits(const profile::Run& run) {
    if (run.hosts.empty()) return std::nullopt;
    const uint32_t least = std::ranges::min_element(run.hosts, {}, &profile::Host::vector_bits)->vector_bits;
    return least != 0 ? std::optional(least) : std::nullopt;
}

std::optional<uint32_t> width_of(uint16_t vector_bits, const profile::Run& run) {
    if (vector_bits != profile::kScalableBits) return vector_bits;
    const std::optional<uint32_t> bits = cpu_vector_bits(run);
    const bool is_same = std::ranges::all_of(run.hosts, [&](const auto& host) { return host.vector_bits == bits; });
    return is_same ? bits : std::nullopt;
}

}  // namespace strobo::analysis

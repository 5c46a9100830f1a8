#include "offline/archive/machine_code_validation.h"

#include <algorithm>

namespace strobo::archive {
namespace {

bool has_sound_loops(const profile::FunctionCode& code) {
    // The analysis gives up on a nest that is deeper.
    constexpr size_t kDeepestNest = 65;
    std::vector<size_t> depths;
    for (const profile::Loop& loop : code.loops) {
        if (loop.parent != profile::kNoLoop && loop.parent >= depths.size()) return false;
        depths.push_back(loop.parent == profile::kNoLoop ? 1 : depths[loop.parent] + 1);
        if (depths.back() > kDeepestNest) return false;
    }
    const auto is_sound_block = [&](const profile::LoopBlock& block) {
        return block.copy < code.copies.size() &&
               std::ranges::all_of(block.companions, [&](uint32_t other) { return other < code.blocks.size(); });
    };
    return std::ranges::all_of(code.copies, [&](const auto& copy) { return copy.loop < code.loops.size(); }) &&
           std::ranges::all_of(code.blocks, is_sound_block) &&
           std::ranges::is_sorted(code.blocks, {}, &profile::LoopBlock::start);
}

bool is_sound_function(const profile::FunctionCode& code) {
    const auto is_sound_run = [&](const profile::LineRun& run) {
        return std::max({run.file, run.inlined, run.inlined_file}) < code.texts.size();
    };
    return !code.parts.empty() && !code.texts.empty() && code.architecture <= profile::Architecture::aarch64 &&
           has_sound_loops(code) && std::ranges::all_of(code.lines, is_sound_run) &&
           std::ranges::is_sorted(code.lines, {}, &profile::LineRun::address);
}

}  // namespace

bool is_consistent(const profile::MachineCode& code) { return std::ranges::all_of(code.functions, is_sound_function); }

}  // namespace strobo::archive

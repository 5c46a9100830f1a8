#include "offline/machine_code/obstacles.h"

#include <algorithm>

#include "offline/machine_code/iteration.h"
#include "offline/symbols/debug_info.h"

namespace strobo::machine_code {
namespace {

/// Compilers follow a square root instruction with a call of sqrt, which runs only for a negative argument.
void find_callees(Function& function, const Cycle& cycle, profile::LoopCopy& copy, std::vector<size_t>& errno_calls) {
    std::vector<size_t> calls;
    bool takes_root = false;
    for (const size_t at : function.own_instructions(function.cycle_of_block[cycle.header])) {
        takes_root = takes_root || function.meaning(at).takes_root;
        if (function.body.code[at].flow == Flow::call) calls.push_back(at);
    }
    for (const size_t at : calls) {
        const Meaning& call = function.meaning(at);
        if (takes_root && call.operation.starts_with("sqrt")) {
            copy.sets_errno = true;
            errno_calls.push_back(at);
        } else if (call.work == Meaning::Work::scalar_float) {
            copy.math_callee = call.operation;
        } else if (call.work != Meaning::Work::vector_float) {
            const std::string name = function.callee(at);
            copy.other_callee = name.empty() ? "a function" : name;
        }
    }
}

std::set<std::string> sometimes_written(Function& function, const Cycle& cycle) {
    std::set<std::string> all;
    std::map<uint32_t, std::set<std::string>> surely_before;
    for (const uint32_t id : in_running_order(function.graph, cycle)) {
        const Block& block = function.graph.blocks[id];
        std::set<std::string> written = id == cycle.header ? std::set<std::string>() : surely_before[id];
        for (size_t at = block.first; at < block.end; ++at) {
            const Meaning& meaning = function.meaning(at);
            written.insert(meaning.writes.begin(), meaning.writes.end());
            if (meaning.base_step) written.insert(meaning.base_step->first);
        }
        all.insert(written.begin(), written.end());
        for (const uint32_t next : block.successors) {
            std::erase_if(surely_before.try_emplace(next, written).first->second,
                          [&](const std::string& name) { return !written.contains(name); });
        }
    }
    for (const std::string& name : surely_before[cycle.header]) all.erase(name);
    return all;
}

/// gfortran takes the first stride of an assumed-shape array from its descriptor, and replaces 0 by 1. That stride is
/// nearly always 1, and -O3 makes a version of the loop for it. What still runs with a stride under -O3 has another.
std::set<std::string> assumed_shape_strides(Function& function, const Cycle& cycle) {
    constexpr uint64_t kOffsetOfFirstStride = 40;
    symbols::DebugInfo* debug_info = function.image.binary.debug_info;
    const std::string_view producer =
        debug_info != nullptr ? debug_info->producer_at(function.body.parts.front().start) : "";
    if (!producer.starts_with("GNU Fortran") || has(producer, "-O3") || has(producer, "-Ofast")) return {};
    std::set<std::string> loaded, strides;
    for (size_t at = 0; at < function.graph.blocks[cycle.header].first; ++at) {
        const Meaning& one = function.meaning(at);
        const bool loads = one.moves && one.loads && one.address && one.address->constant == kOffsetOfFirstStride &&
                           !function.is_stack_slot(*one.address);
        const bool replaces = starts_with_one_of(function.body.code[at].mnemonic(), "cmov csel csinc") &&
                              std::ranges::any_of(one.reads, [&](const auto& name) { return loaded.contains(name); });
        const bool scales =
            one.result && one.result->terms.size() == 1 && strides.contains(one.result->terms.begin()->first);
        for (const std::string& name : one.writes) {
            loaded.erase(name);
            strides.erase(name);
            if (loads) loaded.insert(name);
            if (replaces || scales) strides.insert(name);
        }
    }
    return strides;
}

}  // namespace

profile::LoopCopy obstacles_in(Function& function, const Cycle& cycle) {
    profile::LoopCopy copy;
    std::vector<size_t> errno_calls;
    find_callees(function, cycle, copy, errno_calls);
    size_t forks = 0;
    // The compiler may repeat the loop's test at the end of each way through it. Those are not early exits.
    size_t exits_at_end = 0;
    size_t other_exits = 0;
    for (const uint32_t id : cycle.blocks) {
        const Block& block = function.graph.blocks[id];
        const auto inside = static_cast<size_t>(
            std::ranges::count_if(block.successors, [&](uint32_t next) { return cycle.holds(next); }));
        forks += inside - 1;
        if (!block.leaves && inside == block.successors.size()) continue;
        ++(std::ranges::count(block.successors, cycle.header) > 0 ? exits_at_end : other_exits);
    }
    copy.branches = forks > errno_calls.size();
    copy.exits_early = other_exits + std::min<size_t>(exits_at_end, 1) > 1;

    Iteration iteration(function, {sometimes_written(function, cycle), assumed_shape_strides(function, cycle)});
    for (const uint32_t id : in_running_order(function.graph, cycle)) {
        const Block& block = function.graph.blocks[id];
        if (std::ranges::any_of(errno_calls, [&](size_t call) { return block.first <= call && call < block.end; }))
            continue;
        for (size_t at = block.first; at < block.end; ++at) iteration.run(function.meaning(at));
    }
    iteration.describe(copy);
    return copy;
}

}  // namespace strobo::machine_code

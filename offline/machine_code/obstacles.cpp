#include "offline/machine_code/obstacles.h"

#include <algorithm>

#include "offline/machine_code/iteration.h"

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

    Iteration iteration(function);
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

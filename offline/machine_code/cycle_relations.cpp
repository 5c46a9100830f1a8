#include "offline/machine_code/cycle_relations.h"

#include <algorithm>

namespace strobo::machine_code {
namespace {

/// The comparisons on which a cycle's own blocks leave `left`. With `only_last`, those that otherwise go round again.
std::set<std::string> tests_that_leave(const Function& function, uint32_t id, const Cycle& left, bool only_last) {
    std::set<std::string> tests;
    for (const uint32_t number : function.cycles[id].blocks) {
        const Block& block = function.graph.blocks[number];
        if (function.cycle_of_block[number] != id ||
            std::ranges::all_of(block.successors, [&](uint32_t next) { return left.holds(next); }) ||
            (only_last && std::ranges::count(block.successors, function.cycles[id].header) == 0))
            continue;
        for (size_t at = block.end; at-- > block.first;) {
            if (!starts_with_one_of(function.body.code[at].mnemonic(), "cmp test dec subs subq subl")) continue;
            tests.insert(function.body.code[at].text);
            break;
        }
    }
    return tests;
}

}  // namespace

bool Work::includes(const Work& part) const {
    return approximates || part.approximates || std::ranges::includes(arithmetic, part.arithmetic);
}

Work work_of(Function& function, const std::vector<uint32_t>& blocks) {
    Work work;
    for (const uint32_t block : blocks) {
        for (size_t at = function.graph.blocks[block].first; at < function.graph.blocks[block].end; ++at) {
            const Meaning& meaning = function.meaning(at);
            if (meaning.stores && meaning.address && !function.is_stack_slot(*meaning.address)) work.stores = true;
            const std::string& name = meaning.operation;
            const bool is_fused = name == "fma" || starts_with_one_of(name, "fmadd fmsub fnmadd fnmsub");
            if (is_fused || has(name, "add") || has(name, "sub")) work.arithmetic.insert("add");
            if (is_fused || has(name, "mul")) work.arithmetic.insert("mul");
            if (has(name, "div")) work.arithmetic.insert("div");
            if (has(name, "sqrt")) work.arithmetic.insert("sqrt");
            if (!name.empty() && function.body.code[at].flow == Flow::call && !has(name, "sqrt"))
                work.arithmetic.insert(name);
            if (starts_with_one_of(name, "rcp rsqrt frecp frsqrt")) work.approximates = true;
        }
    }
    return work;
}

bool do_different_work(Function& function, uint32_t first, uint32_t second) {
    const Work one = work_of(function, function.cycles[first].blocks);
    const Work other = work_of(function, function.cycles[second].blocks);
    // A version of a loop may be left with nothing to do.
    const auto is_idle = [](const Work& work) { return work.arithmetic.empty() && !work.stores; };
    if (is_idle(one) || is_idle(other)) return false;
    return one.stores != other.stores || !one.includes(other) || !other.includes(one);
}

bool runs_before(const Function& function, uint32_t first, uint32_t second) {
    std::vector<bool> seen(function.graph.blocks.size());
    for (uint32_t outer = first; outer != profile::kNoLoop; outer = function.cycles[outer].parent)
        seen[function.cycles[outer].header] = true;
    for (std::vector<uint32_t> open = function.cycles[first].blocks; !open.empty();) {
        const uint32_t block = open.back();
        open.pop_back();
        for (const uint32_t next : function.graph.blocks[block].successors) {
            if (seen[next]) continue;
            if (function.cycles[second].holds(next)) return true;
            seen[next] = true;
            open.push_back(next);
        }
    }
    return false;
}

bool repeats_test_of_parent(const Function& function, uint32_t cycle) {
    const uint32_t parent = function.cycles[cycle].parent;
    if (parent == profile::kNoLoop) return false;
    const std::set<std::string> inner = tests_that_leave(function, cycle, function.cycles[parent], true);
    return !inner.empty() &&
           std::ranges::includes(tests_that_leave(function, parent, function.cycles[parent], false), inner);
}

}  // namespace strobo::machine_code

#include "offline/machine_code/spins.h"

#include <fmt/core.h>

#include <algorithm>

namespace strobo::machine_code {
namespace {

/// Registers by their names, and places in memory by their addresses.
using Places = std::set<std::string>;

std::string place_at(const Linear& address) {
    std::string name = std::to_string(address.constant);
    for (const auto& [term, multiple] : address.terms) name += fmt::format("+{}*{}", multiple, term);
    return name;
}

Places inputs_of(const Meaning& meaning) {
    Places inputs(meaning.reads.begin(), meaning.reads.end());
    for (const std::optional<Linear>& sum : {meaning.address, meaning.result}) {
        for (const auto& [term, multiple] : sum.value_or(Linear()).terms) inputs.insert(term);
    }
    if (meaning.address && meaning.loads) inputs.insert(place_at(*meaning.address));
    return inputs;
}

Places outputs_of(const Meaning& meaning) {
    Places outputs(meaning.writes.begin(), meaning.writes.end());
    if (meaning.address && meaning.stores) outputs.insert(place_at(*meaning.address));
    if (meaning.base_step) outputs.insert(meaning.base_step->first);
    return outputs;
}

/// Runs through `blocks`, and marks whatever is computed from a marked place or by a source. Gives those that branch
/// by such a value.
std::vector<uint32_t> marked_branches(Function& function, std::span<const uint32_t> blocks, Places& marked,
                                      const std::function<bool(size_t)>& is_source) {
    std::vector<uint32_t> branches;
    bool are_flags_marked = false;
    for (const uint32_t id : blocks) {
        const Block& block = function.graph.blocks[id];
        for (size_t at = block.first; at < block.end; ++at) {
            const Meaning& meaning = function.meaning(at);
            const Places inputs = inputs_of(meaning);
            const bool reads_flags = inputs.empty() && !meaning.moves && !meaning.result;
            const bool is_marked = is_source(at) || (reads_flags && are_flags_marked) ||
                                   std::ranges::any_of(inputs, [&](auto& input) { return marked.contains(input); });
            for (const std::string& output : outputs_of(meaning)) {
                is_marked ? static_cast<void>(marked.insert(output)) : static_cast<void>(marked.erase(output));
            }
            if (!meaning.moves && (meaning.loads || !meaning.reads.empty())) are_flags_marked = is_marked;
        }
        if (are_flags_marked && function.body.code[block.end - 1].flow == Flow::branch) branches.push_back(id);
    }
    return branches;
}

/// Nothing that one iteration leaves behind decides the way of the next.
bool waits_for_memory(Function& function, uint32_t id) {
    const Cycle& cycle = function.cycles[id];
    Places carried;
    bool loads = false;
    for (const size_t at : function.own_instructions(id)) {
        const Meaning& meaning = function.meaning(at);
        // What it loads by one register, it may have stored by another.
        const bool stores_anywhere = meaning.stores && meaning.address && !function.is_stack_slot(*meaning.address);
        if (function.body.code[at].flow == Flow::call || stores_anywhere) return false;
        loads = loads || meaning.loads;
        carried.merge(outputs_of(meaning));
    }
    const auto no_source = [](size_t) { return false; };
    return loads && marked_branches(function, in_running_order(function.graph, cycle), carried, no_source).empty();
}

}  // namespace

std::optional<Extent> SpinFinder::extent_of_callee(const Instruction& call) {
    const std::optional<uint64_t> entry = image_.entry_of(call);
    return entry ? image_.extent_at(*entry) : std::nullopt;
}

Body SpinFinder::body_of_helper(std::optional<Extent> extent) {
    constexpr uint64_t kLargestHelper = 160;
    return extent && extent->end - extent->start <= kLargestHelper ? image_.body_at(*extent) : Body();
}

bool SpinFinder::is_counter_reader(Extent extent, int depth) {
    const auto [known, added] = counter_readers_.try_emplace({extent.start, depth});
    const Body body = added ? body_of_helper(extent) : Body();
    if (body.code.empty()) return known->second;
    Function function(image_, body);
    for (size_t at = 0; at < body.code.size() && !known->second; ++at)
        known->second = gives_counter(function, at, depth);
    return known->second;
}

bool SpinFinder::gives_counter(Function& function, size_t at, int depth) {
    const Instruction& one = function.body.code[at];
    if (one.flow != Flow::call) return function.meaning(at).reads_counter;
    if (!foreign_readers_.empty() && foreign_readers_.contains(image_.callee_of(one))) return true;
    const std::optional<Extent> callee = depth > 0 ? extent_of_callee(one) : std::nullopt;
    return callee && is_counter_reader(*callee, depth - 1);
}

bool SpinFinder::does_no_work(Function& function, const Cycle& cycle) {
    for (const uint32_t id : cycle.blocks) {
        const Block& block = function.graph.blocks[id];
        for (size_t at = block.first; at < block.end; ++at) {
            const Instruction& one = function.body.code[at];
            if (one.flow != Flow::call || gives_counter(function, at, kLevelsOfCalls)) continue;
            const Body helper = body_of_helper(extent_of_callee(one));
            if (helper.code.empty() || std::ranges::count(helper.code, Flow::call, &Instruction::flow) > 0)
                return false;
        }
    }
    return true;
}

/// A loop that only times its work reads the counter too, but doesn't end by it.
bool SpinFinder::waits_for_counter(Function& function, const Cycle& cycle) {
    const auto is_source = [&](size_t at) { return gives_counter(function, at, kLevelsOfCalls); };
    const bool reads_counter = std::ranges::any_of(cycle.blocks, [&](uint32_t id) {
        const Block& block = function.graph.blocks[id];
        for (size_t at = block.first; at < block.end; ++at) {
            if (is_source(at)) return true;
        }
        return false;
    });
    if (!reads_counter) return false;
    // The test can come before the reading, so it takes two rounds.
    Places marked;
    marked_branches(function, cycle.blocks, marked, is_source);
    return std::ranges::any_of(marked_branches(function, cycle.blocks, marked, is_source), [&](uint32_t id) {
        const Block& block = function.graph.blocks[id];
        return block.leaves || !std::ranges::all_of(block.successors, [&](uint32_t next) { return cycle.holds(next); });
    });
}

Spins SpinFinder::spins_in(Extent extent) {
    const Body body = image_.body_at(extent);
    if (body.code.empty()) return {};
    Function function(image_, body);
    if (!function.try_to_find_cycles()) return {};
    Spins spins;
    for (uint32_t id = 0; id < function.cycles.size(); ++id) {
        const Cycle& cycle = function.cycles[id];
        if (!cycle.is_innermost) continue;
        spins.on_counter |= waits_for_counter(function, cycle) && does_no_work(function, cycle);
        spins.on_memory |= waits_for_memory(function, id);
    }
    return spins;
}

}  // namespace strobo::machine_code

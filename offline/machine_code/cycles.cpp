#include "offline/machine_code/cycles.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace strobo::machine_code {
namespace {

constexpr uint32_t kNoBlock = UINT32_MAX;

/// Walks the blocks of `region` depth first, and lists each when all that it leads to are listed. Edges into `header`
/// are not followed.
std::vector<uint32_t> in_postorder(const FlowGraph& graph, const std::vector<uint32_t>& region, uint32_t header) {
    std::set<uint32_t> unseen(region.begin(), region.end());
    std::vector<uint32_t> order;
    while (!unseen.empty()) {
        const uint32_t root = unseen.contains(header) ? header : *unseen.begin();
        unseen.erase(root);
        for (std::vector<std::pair<uint32_t, size_t>> path{{root, 0}}; !path.empty();) {
            auto& [block, followed] = path.back();
            if (followed == graph.blocks[block].successors.size()) {
                order.push_back(block);
                path.pop_back();
            } else if (const uint32_t next = graph.blocks[block].successors[followed++]; unseen.erase(next) > 0) {
                path.emplace_back(next, 0);
            }
        }
    }
    return order;
}

/// The strongly connected components that hold a cycle, by Kosaraju's method.
std::vector<std::vector<uint32_t>> components_of(const FlowGraph& graph, const std::vector<uint32_t>& region,
                                                 uint32_t header) {
    const std::vector<uint32_t> order = in_postorder(graph, region, header);
    std::set<uint32_t> unplaced(region.begin(), region.end());
    unplaced.erase(header);
    std::vector<std::vector<uint32_t>> components;
    for (auto root = order.rbegin(); root != order.rend(); ++root) {
        if (unplaced.erase(*root) == 0) continue;
        std::vector<uint32_t> component{*root};
        for (size_t done = 0; done < component.size(); ++done) {
            for (const uint32_t block : graph.blocks[component[done]].predecessors) {
                if (unplaced.erase(block) > 0) component.push_back(block);
            }
        }
        if (component.size() == 1 && std::ranges::count(graph.blocks[*root].successors, *root) == 0) continue;
        std::ranges::sort(component);
        components.push_back(std::move(component));
    }
    std::ranges::sort(components);
    return components;
}

/// In blocks.
size_t shortest_round(const FlowGraph& graph, const Cycle& cycle, uint32_t start) {
    std::map<uint32_t, size_t> distances{{start, 0}};
    std::vector<uint32_t> queue{start};
    for (size_t done = 0; done < queue.size(); ++done) {
        const size_t distance = distances[queue[done]] + 1;
        for (const uint32_t next : graph.blocks[queue[done]].successors) {
            if (next == start) return distance;
            if (cycle.holds(next) && distances.try_emplace(next, distance).second) queue.push_back(next);
        }
    }
    return 0;
}

/// A compiler may let the first iteration of a nest jump straight into its inner loop. Of several entries, the outer
/// loop's is the one that takes longest to come round.
uint32_t header_of(const FlowGraph& graph, const Cycle& cycle) {
    constexpr size_t kMostCompared = 16;
    std::vector<uint32_t> entries;
    for (const uint32_t block : cycle.blocks) {
        const bool is_entry = block == graph.entry || !std::ranges::all_of(graph.blocks[block].predecessors,
                                                                           [&](auto one) { return cycle.holds(one); });
        if (is_entry && entries.size() < kMostCompared) entries.push_back(block);
    }
    if (entries.size() == 1) return entries.front();
    return std::ranges::max(entries, {}, [&](uint32_t entry) { return shortest_round(graph, cycle, entry); });
}

}  // namespace

bool Cycle::holds(uint32_t block) const { return std::ranges::binary_search(blocks, block); }

std::vector<Cycle> cycles_of(const FlowGraph& graph) {
    constexpr size_t kDeepestNest = 64;
    std::vector<Cycle> cycles;
    std::vector<size_t> depths;
    const auto add_within = [&](uint32_t parent, const std::vector<uint32_t>& region, uint32_t header, size_t depth) {
        if (depth > kDeepestNest) throw Unfollowable("its cycles are nested more than 64 deep");
        for (std::vector<uint32_t>& blocks : components_of(graph, region, header)) {
            Cycle cycle{parent, 0, std::move(blocks)};
            cycle.header = header_of(graph, cycle);
            cycles.push_back(std::move(cycle));
            depths.push_back(depth);
            if (parent != profile::kNoLoop) cycles[parent].is_innermost = false;
        }
    };
    std::vector<uint32_t> all(graph.blocks.size());
    std::iota(all.begin(), all.end(), 0);
    add_within(profile::kNoLoop, all, kNoBlock, 0);
    for (uint32_t id = 0; id < cycles.size(); ++id)
        add_within(id, std::vector(cycles[id].blocks), cycles[id].header, depths[id] + 1);
    return cycles;
}

std::vector<uint32_t> in_running_order(const FlowGraph& graph, const Cycle& cycle) {
    std::vector<uint32_t> order = in_postorder(graph, cycle.blocks, cycle.header);
    std::ranges::reverse(order);
    return order;
}

}  // namespace strobo::machine_code

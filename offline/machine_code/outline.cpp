#include "offline/machine_code/outline.h"

namespace strobo::machine_code {
namespace {

uint32_t outermost_cycle_of(const Function& function, uint32_t block) {
    uint32_t cycle = function.cycle_of_block[block];
    while (cycle != profile::kNoLoop && function.cycles[cycle].parent != profile::kNoLoop)
        cycle = function.cycles[cycle].parent;
    return cycle;
}

}  // namespace

std::vector<Stretch> outline_of(Image& image, uint64_t address, bool with_spins) {
    const std::optional<Extent> extent = image.extent_at(address);
    const Body body = extent ? image.body_at(*extent) : Body();
    if (body.code.empty()) return {};
    Function function(image, body);
    if (!function.try_to_find_cycles()) return {};
    const std::vector<Block>& blocks = function.graph.blocks;

    const std::vector<Spins> spins = with_spins ? SpinFinder(image).spins_by_block(function) : std::vector<Spins>();
    Spins anywhere;
    std::map<uint32_t, Spins> by_cycle;
    for (uint32_t id = 0; id < spins.size(); ++id) {
        anywhere |= spins[id];
        if (const uint32_t cycle = outermost_cycle_of(function, id); cycle != profile::kNoLoop)
            by_cycle[cycle] |= spins[id];
    }
    std::vector<Stretch> stretches;
    for (uint32_t id = 0; id < blocks.size(); ++id) {
        const uint32_t cycle = outermost_cycle_of(function, id);
        const bool is_reached = id == function.graph.entry || !blocks[id].predecessors.empty();
        stretches.push_back({{body.code[blocks[id].first].address, body.code[blocks[id].end - 1].end()},
                             is_reached && cycle == profile::kNoLoop,
                             by_cycle[cycle],
                             anywhere});
    }
    return stretches;
}

}  // namespace strobo::machine_code

#include "offline/machine_code/outline.h"

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

std::vector<Stretch> outline_of(Image& image, uint64_t address) {
    const std::optional<Extent> extent = image.extent_at(address);
    const Body body = extent ? image.body_at(*extent) : Body();
    if (body.code.empty()) return {};
    Function function(image, body);
    if (!function.try_to_find_cycles()) return {};
    const std::vector<Block>& blocks = function.graph.blocks;
    std::vector<Stretch> stretches;
    for (uint32_t id = 0; id < blocks.size(); ++id) {
        const bool is_reached = id == function.graph.entry || !blocks[id].predecessors.empty();
        stretches.push_back({{body.code[blocks[id].first].address, body.code[blocks[id].end - 1].end()},
                             is_reached && function.cycle_of_block[id] == profile::kNoLoop});
    }
    return stretches;
}

}  // namespace strobo::machine_code

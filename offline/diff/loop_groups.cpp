#include "offline/diff/loop_groups.h"

#include <fmt/core.h>

#include "offline/analysis/loop_frames.h"

namespace strobo::diff {

Groups loop_groups_of(const analysis::Selection& selection, Groups functions) {
    const profile::Profile& profile = selection.profile();
    std::vector<uint32_t> group_of_node;
    const std::vector<analysis::LoopOfNode> loops = analysis::loops_of_nodes(profile);
    for (profile::NodeId node = 0; node < loops.size(); ++node) {
        const analysis::LoopOfNode& found = loops[node];
        group_of_node.push_back(selection.function_of(found.code != nullptr ? found.node : node));
        if (found.code == nullptr || found.node != node) continue;
        GroupName& name = functions.names[group_of_node.back()];
        const profile::Loop& loop = found.code->loops[found.loop];
        // An offset means nothing in another build. A line counts from its function's, so edits elsewhere don't move
        // it.
        name.series = profile::series_of(found.owner);
        name.unnamed = loop.line == 0;
        if (loop.line == 0) continue;
        const std::string suffix = analysis::loop_suffix(*found.code, found.loop);
        name.key = fmt::format("{} {} {}", found.owner, int64_t{loop.line} - loop.function_line,
                               suffix.substr(std::min(suffix.find_first_of("#/"), suffix.size())));
    }
    functions.of_charge = [groups = std::move(group_of_node)](const analysis::Charge& charge) {
        return groups[charge.node];
    };
    return functions;
}

}  // namespace strobo::diff

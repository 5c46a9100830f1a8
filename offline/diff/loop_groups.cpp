#include "offline/diff/loop_groups.h"

#include <map>

#include "offline/analysis/loop_frames.h"

namespace strobo::diff {
namespace {

LoopPosition position_of(const profile::FunctionCode& code, uint32_t id) {
    const std::string suffix = analysis::loop_suffix(code, id);
    return {int64_t{code.loops[id].line} - code.loops[id].function_line,
            suffix.substr(std::min(suffix.find_first_of("#/"), suffix.size()))};
}

}  // namespace

Groups loop_groups_of(const analysis::Selection& selection, Groups functions) {
    const profile::Profile& profile = selection.profile();
    std::vector<uint32_t> group_of_node;
    const std::vector<analysis::LoopOfNode> loops = analysis::loops_of_nodes(profile);
    std::map<std::string_view, std::shared_ptr<std::set<LoopPosition>>> positions;
    std::set<std::pair<const profile::FunctionCode*, std::string_view>> listed;
    for (profile::NodeId node = 0; node < loops.size(); ++node) {
        const analysis::LoopOfNode& found = loops[node];
        group_of_node.push_back(selection.function_of(found.code != nullptr ? found.node : node));
        if (found.code == nullptr || found.node != node) continue;
        GroupName& name = functions.names[group_of_node.back()];
        const profile::Loop& loop = found.code->loops[found.loop];
        // An offset means nothing in another build.
        name.unnamed = loop.line == 0;
        if (loop.line == 0) continue;
        auto& all = positions[found.owner];
        if (!all) all = std::make_shared<std::set<LoopPosition>>();
        name.loop = {std::string(found.owner), position_of(*found.code, found.loop), all};
        if (!listed.emplace(found.code, found.owner).second) continue;
        for (uint32_t id = 0; id < found.code->loops.size(); ++id) {
            const profile::Loop& other = found.code->loops[id];
            if (other.line != 0 && other.function == loop.function) all->insert(position_of(*found.code, id));
        }
    }
    functions.of_charge = [groups = std::move(group_of_node)](const analysis::Charge& charge) {
        return groups[charge.node];
    };
    return functions;
}

}  // namespace strobo::diff

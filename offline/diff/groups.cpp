#include "offline/diff/groups.h"

#include "offline/diff/loop_groups.h"

namespace strobo::diff {

Groups groups_of(const analysis::Selection& selection, const std::string& by, const std::string& program) {
    const profile::Profile& profile = selection.profile();
    if (by == "loop") return loop_groups_of(selection, groups_of(selection, "function", program));
    Groups groups;
    if (by == "function") {
        for (const profile::Function& function : profile.functions) {
            const profile::Module& module = profile.modules[function.module];
            groups.names.push_back({function.name, module.name, module.build_id, "", function.unnamed,
                                    function.marker == profile::Marker::unattributed, function.numbering});
            groups.names.back().is_marker = function.marker != profile::Marker::none;
        }
        for (profile::NodeId node = profile::Node::kFirst; node < profile.nodes.size(); ++node) {
            const profile::NodeId holder = selection.holder_of(node);
            if (profile.function_at(node).unnamed &&
                profile.function_at(holder).module == profile.function_at(node).module)
                groups.names[selection.function_of(holder)].holds_unnamed_code = true;
        }
        groups.of_charge = [&selection](const analysis::Charge& charge) { return selection.function_of(charge.node); };
        return groups;
    }
    const bool by_module = by == "module";
    if (by_module) {
        for (const profile::Module& module : profile.modules) {
            const std::string name = module.name.empty() ? "[no module]" : module.name;
            // Programs get renamed.
            groups.names.push_back(
                {name, module.name, module.build_id, name == program ? "[program]" : without_version(name)});
        }
    } else {
        for (const char* kind : profile::kCodeKindNames) groups.names.push_back({kind});
    }
    // What sampling missed may belong to any module or kind, so it keeps a row of its own.
    const auto missed = static_cast<uint32_t>(groups.names.size());
    groups.names.push_back({.name = traits_of(profile::Marker::unattributed).name, .unattributed = true});
    groups.of_charge = [&profile, by_module, missed](const analysis::Charge& charge) {
        const profile::Function& function = profile.function_at(charge.node);
        if (function.marker == profile::Marker::unattributed) return missed;
        return by_module ? function.module : static_cast<uint32_t>(charge.kind);
    };
    return groups;
}

}  // namespace strobo::diff

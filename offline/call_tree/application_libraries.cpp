#include "offline/call_tree/application_libraries.h"

#include <set>

#include "offline/call_tree/code_kinds.h"
#include "runtime/safe/settings/launchers.h"

namespace strobo::call_tree {

void adopt_application_libraries(profile::Profile& profile) {
    std::vector<size_t> function_counts(profile.modules.size());
    for (const profile::Function& function : profile.functions) ++function_counts[function.module];
    std::set<std::pair<profile::ModuleId, profile::ModuleId>> calls;
    for (profile::NodeId node = profile::Node::kFirst; node < profile.nodes.size(); ++node) {
        const profile::ModuleId caller = profile.function_at(profile.nodes[node].parent).module;
        if (caller != profile.function_at(node).module) calls.emplace(caller, profile.function_at(node).module);
    }

    std::vector<bool> adopted(profile.modules.size());
    for (const auto& [caller, callee] : calls) {
        const profile::Module& program = profile.modules[caller];
        profile::Module& library = profile.modules[callee];
        if (program.kind != profile::CodeKind::own || program.is_library() || !is_unknown_library(library)) continue;
        if (settings::is_launcher_program(program.name)) continue;
        // A program that the user built themselves is what they can change, however little of it there is.
        const bool is_front = program.system && function_counts[callee] > function_counts[caller];
        if (!is_front && stem_of_library(library.name) != "lib" + program.name) continue;
        library.kind = profile::CodeKind::own;
        adopted[callee] = true;
    }
    for (profile::Function& function : profile.functions) {
        if (adopted[function.module]) classify(function, profile);
    }
}

}  // namespace strobo::call_tree

// Code whose debug information says that it was compiled without optimisation.

#include <fmt/core.h>
#include <algorithm>

#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"

namespace strobo::findings {

std::optional<Finding> unoptimised(const Job& job) {
    // Optimised code is usually two to five times as fast.
    constexpr double kUsualSaving = 0.7;
    // Libraries of templates, such as the STL and Eigen, are layers of small calls that optimisation removes.
    constexpr double kSavingInTemplates = 0.95;
    const profile::Profile& profile = job.profile;
    if (std::ranges::none_of(profile.functions, &profile::Function::unoptimised)) return std::nullopt;
    const CostlyCode code = costly_code(job, [&](const Crew&, const Lane&, const analysis::Charge& charge) {
        profile::NodeId node = charge.node;
        while (profile.frame_at(node).inlined()) node = profile.nodes[node].parent;
        const profile::Function& function = profile.function_at(node);
        if (charge.tally.samples == 0 || !function.unoptimised) return 0.0;
        const bool is_from_header =
            function.kind != profile::CodeKind::own && profile.modules[function.module].kind == profile::CodeKind::own;
        return is_from_header ? kSavingInTemplates : kUsualSaving;
    });
    if (!code.is_notable(job)) return std::nullopt;

    SecondsByPath seconds;
    for (const auto& [node, value] : code.by_node) seconds[job.stacks[node].path] += value;
    const auto culprit = job.stacks.culprit(seconds, seconds);
    const std::string& module = profile.modules[profile.function_at(largest_of(code.by_node)).module].name;
    return Finding{
        "unoptimised", code.saving, culprit ? std::optional(culprit->place) : std::nullopt,
        fmt::format("{} in code that was compiled without optimisation{}.", code.seconds_label(),
                    culprit ? ", above all in " + culprit->label() : ""),
        fmt::format("Rebuild {} with -O2 or higher. With CMake, set CMAKE_BUILD_TYPE to RelWithDebInfo.", module)};
}

}  // namespace strobo::findings

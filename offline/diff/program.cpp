#include "offline/diff/program.h"

#include <algorithm>
#include <regex>

#include "offline/analysis/bare_names.h"
#include "offline/analysis/labels.h"

namespace strobo::diff {
namespace {

constexpr double kSamplesToTellBy = 20;

double samples_in(const std::map<std::string, double>& functions) {
    double sum = 0;
    for (const auto& [name, samples] : functions) sum += samples;
    return sum;
}

/// The share of one program's samples that lie in functions that the other ran too.
double share_in_common(const Program& one, const Program& other) {
    double common = 0;
    for (const auto& [name, samples] : one.samples) common += other.samples.contains(name) ? samples : 0;
    return common / std::max(samples_in(one.samples), 1.0);
}

}  // namespace

Program program_of(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<double> seconds(profile.processes.size());
    std::vector<double> samples(profile.functions.size());
    for (const uint32_t id : selection.threads()) {
        seconds[profile.threads[id].process] += profile.threads[id].cpu_seconds;
        for (const profile::Cost& cost : profile.threads[id].costs) {
            if (cost.metric == profile::kCpuTime) samples[profile.frame_at(cost.node).function] += cost.samples;
        }
    }
    Program program{.command = profile.run.command};
    if (!seconds.empty()) {
        program.command =
            profile.processes[static_cast<size_t>(std::ranges::max_element(seconds) - seconds.begin())].command;
    }
    program.name = analysis::program_label(program.command);
    const auto module = std::ranges::find(profile.modules, program.name, &profile::Module::name);
    if (module != profile.modules.end()) program.build_id = module->build_id;

    const std::regex line(R"(:\d[^:]*$)");
    std::map<std::string, double> own;
    for (size_t id = 0; id < samples.size(); ++id) {
        const profile::Function& function = profile.functions[id];
        if (samples[id] == 0 || function.marker != profile::Marker::none) continue;
        // An offset means nothing in another build.
        std::string name =
            function.unnamed ? profile.modules[function.module].name : analysis::last_component(function.name);
        // Nor does a loop's line.
        name = std::regex_replace(name, line, "");
        program.samples[name] += samples[id];
        if (function.kind == profile::CodeKind::own) own[name] += samples[id];
    }
    if (samples_in(own) >= kSamplesToTellBy) program.samples = std::move(own);
    return program;
}

bool are_different(const Program& one, const Program& other) {
    constexpr double kMostly = 0.5;
    constexpr double kHardlyAny = 0.05;
    if (!one.build_id.empty() && one.build_id == other.build_id) return false;
    const double common = std::max(share_in_common(one, other), share_in_common(other, one));
    if (one.name != other.name) return common < kMostly;
    return common < kHardlyAny && std::min(samples_in(one.samples), samples_in(other.samples)) >= kSamplesToTellBy;
}

}  // namespace strobo::diff

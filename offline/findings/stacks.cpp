#include "offline/findings/stacks.h"

#include <algorithm>

#include "offline/table/text.h"

namespace strobo::findings {
namespace {

using profile::CodeKind;
using profile::holds_any;

MpiCallKind kind_of_mpi_call(std::string_view name) {
    using enum MpiCallKind;
    if (name.starts_with("MPI_File_"))
        return holds_any(name, {"read", "write"}) && !holds_any(name, {"_all", "_ordered"}) ? own_io : shared_io;
    if (name.starts_with("MPI_Init") || holds_any(name, {"_Finalize", "_Abort", "_Session_", "_Comm_spawn"}))
        return start_or_end;
    return name == "MPI_Barrier" ? barrier : transfer;
}

bool is_main_program(std::string_view name) { return name == "main" || name == "MAIN__" || name == "_start"; }

void enter_library(Stack& stack, profile::NodeId node, const profile::Function& function) {
    if (function.marker == profile::Marker::mpi_call) {
        stack.mpi_call = kind_of_mpi_call(function.name);
        stack.library = stack.mpi_call == MpiCallKind::own_io ? CodeKind::io : CodeKind::mpi;
        stack.entry = node;
        return;
    }
    if (stack.entry != 0) return;
    stack.is_pause = stack.has_own_code && function.name.ends_with("sleep");
    stack.reads_text = stack.reads_text || holds_any(function.name, {"gets", "getc", "getline", "getdelim", "scanf",
                                                                     "std::istream::operator>>", "_gfortran_st_read"});
    if (function.kind != CodeKind::other && function.kind != CodeKind::own) {
        stack.entry = node;
        stack.library = function.kind;
    }
}

}  // namespace

Stacks::Stacks(const profile::Profile& profile) : profile_(profile), stacks_(profile.nodes.size()), paths_(1) {
    std::unordered_map<uint64_t, PathId> ids;
    for (profile::NodeId node = profile::Node::kFirst; node < stacks_.size(); ++node) {
        const profile::Function& function = profile.function_at(node);
        const Stack& caller = stacks_[profile.nodes[node].parent];
        Stack& stack = stacks_[node] = caller;
        if (profile.frame_at(node).kind == profile::FrameKind::loop) continue;
        const bool is_own =
            function.kind == CodeKind::own && !function.name.ends_with("@plt") && function.name != "_start";
        if (!is_own && function.kind != CodeKind::interpreter) {
            enter_library(stack, node, function);
            continue;
        }
        stack = {.path = caller.path, .own = caller.own, .has_own_code = caller.has_own_code || is_own};
        // A lambda is known by the function that it is written in.
        if (!is_own || function.unnamed || (caller.own != 0 && holds_any(function.name, {"{lambda", "::$_"}))) continue;
        stack.own = node;
        const profile::FunctionId id = profile.frame_at(node).function;
        if (caller.path != 0 && paths_[caller.path].function == id) continue;
        const auto [known, added] = ids.try_emplace(uint64_t{caller.path} << 32 | id, paths_.size());
        if (added) paths_.push_back({caller.path, id, node});
        stack.path = known->second;
    }
}

double Stacks::seconds_under(profile::FunctionId function, const SecondsByPath& seconds) const {
    double sum = 0;
    for (auto [path, value] : seconds) {
        PathId at = path;
        while (at != 0 && paths_[at].function != function) at = paths_[at].caller;
        if (at != 0) sum += value;
    }
    return sum;
}

Stacks::Culprit Stacks::culprit_at(PathId path) const {
    const Place place = Place::of_function(profile_, paths_[path].node);
    const profile::FunctionId function = paths_[path].function;
    while (path != 0 && Place::of_function(profile_, paths_[path].node).function == place.function)
        path = paths_[path].caller;
    const std::string caller = path != 0 ? Place::of_function(profile_, paths_[path].node).function : "main";
    return {place, function, is_main_program(caller) ? "" : table::without_template_arguments(caller)};
}

std::optional<Stacks::Culprit> Stacks::culprit(const SecondsByPath& blame, const SecondsByPath& all) const {
    constexpr size_t kMostCallers = 16;
    constexpr double kNearlyAsTelling = 0.75;
    // Ties go by name, since ids depend on the order of reading.
    const auto heaviest = std::ranges::max_element(blame, {}, [&](const auto& entry) {
        return std::pair(entry.second, std::string_view(profile_.functions[paths_[entry.first].function].name));
    });
    if (heaviest == blame.end() || heaviest->first == 0 || heaviest->second <= 0) return std::nullopt;
    double whole = 0;
    for (const auto& [path, seconds] : blame) whole += seconds;

    struct Suspect {
        PathId path;
        double blame;
        double telling;  ///< The share of its time that is to blame.
    };
    std::vector<Suspect> suspects;
    for (PathId path = heaviest->first; path != 0 && suspects.size() < kMostCallers; path = paths_[path].caller) {
        const profile::FunctionId function = paths_[path].function;
        if (!suspects.empty() && is_main_program(profile_.functions[function].name)) break;
        const double seconds = std::max(seconds_under(function, blame), 0.0);
        suspects.push_back({path, seconds, seconds / std::max(seconds_under(function, all), heaviest->second)});
    }
    const double most_telling = std::ranges::max(suspects, {}, &Suspect::telling).telling;
    std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.telling < kNearlyAsTelling * most_telling; });
    const auto has_most = std::ranges::find_if(suspects, [&](const Suspect& one) { return one.blame >= whole / 2; });
    return culprit_at(has_most != suspects.end() ? has_most->path : suspects.front().path);
}

bool waits_for_a_child(const profile::Function& call) {
    return holds_any(call.name, {"waitpid", "waitid", "wait3", "wait4"});
}

}  // namespace strobo::findings

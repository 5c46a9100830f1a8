// The three ways in which Python itself slows a job. All have the cause `interpreter`.

#include <fmt/core.h>

#include "offline/analysis/labels.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

using profile::NodeId;

/// What Python was doing for one node of the call tree.
struct InPython {
    NodeId innermost = 0;  ///< The innermost Python frame, or 0.
    NodeId importer = 0;   ///< The frame whose import is under way, if that is the user's.
    NodeId imported = 0;   ///< The module that this import runs.
    bool is_import = false;
};

/// Empty for a profile without Python frames.
std::vector<InPython> python_by_node(const profile::Profile& profile) {
    if (std::ranges::none_of(profile.functions, &profile::Function::interpreted)) return {};
    std::vector<InPython> nodes(profile.nodes.size());
    for (NodeId id = profile::Node::kFirst; id < nodes.size(); ++id) {
        InPython& node = nodes[id] = nodes[profile.nodes[id].parent];
        const profile::Function& function = profile.function_at(id);
        if (!function.interpreted) continue;
        if (function.kind == profile::CodeKind::own) {
            // What the user's own module does as it is imported is the user's work.
            node = {};
        } else if (!node.is_import && profile.modules[function.module].is_pythons_importer()) {
            const bool by_user =
                node.innermost != 0 && profile.function_at(node.innermost).kind == profile::CodeKind::own;
            node = {.importer = by_user ? node.innermost : 0, .is_import = true};
        } else if (node.is_import && node.imported == 0 && function.name == "<module>") {
            node.imported = id;
        }
        node.innermost = id;
    }
    return nodes;
}

/// A Python frame lies inside the evaluator's, so it is the innermost while the evaluator itself runs.
bool runs_bytecode(const profile::Profile& profile, NodeId node) {
    const profile::Function& function = profile.function_at(node);
    return function.interpreted || function.name.starts_with("_TAIL_CALL_");
}

struct PythonFunction {
    double seconds = 0, in_bytecode = 0;
    std::map<uint32_t, double> lines;
    std::map<NodeId, double> frames;
};

/// Those that hold nearly all of its time, if there are several.
std::string lines_of(const PythonFunction& function) {
    constexpr double kWorthNaming = 0.05;
    std::vector<uint32_t> lines;
    for (const auto& [line, seconds] : function.lines) {
        if (line != 0 && seconds >= kWorthNaming * function.seconds) lines.push_back(line);
    }
    if (lines.size() < 2) return "";
    return fmt::format(", in its lines {} to {}", lines.front(), lines.back());
}

/// "numpy" for "numpy/__init__.py".
std::string package_of(const profile::Profile& profile, NodeId node) {
    const std::string& file = profile.modules[profile.function_at(node).module].name;
    return file.substr(0, file.find_first_of("/."));
}

}  // namespace

std::optional<Finding> python_bytecode(const Job& job) {
    // Compiled code does the same work some tens of times faster.
    constexpr double kUsualSaving = 0.9;
    // One long call of a built-in, such as `sorted`, is the function's own time too, and has hardly any in the
    // evaluator.
    constexpr double kLeastInEvaluator = 0.15;
    const profile::Profile& profile = job.profile;
    const std::vector<InPython> python = python_by_node(profile);
    if (python.empty()) return std::nullopt;
    const auto is_in_own_python = [&](const analysis::Charge& charge) {
        const NodeId frame = python[charge.node].innermost;
        return frame != 0 && charge.tally.samples > 0 && charge.kind == profile::CodeKind::interpreter &&
               profile.function_at(frame).kind == profile::CodeKind::own;
    };
    const auto cost_of = [&](const auto& includes) {
        return costly_code(job, [&](const Crew&, const Lane&, const analysis::Charge& charge) {
            return is_in_own_python(charge) && includes(python[charge.node].innermost) ? kUsualSaving : 0;
        });
    };
    std::map<profile::FunctionId, PythonFunction> functions;
    for (const auto& [node, seconds] : cost_of([](NodeId) { return true; }).by_node) {
        const profile::Frame& frame = profile.frame_at(python[node].innermost);
        PythonFunction& function = functions[frame.function];
        function.seconds += seconds;
        function.in_bytecode += runs_bytecode(profile, node) ? seconds : 0;
        function.lines[frame.line] += seconds;
        function.frames[python[node].innermost] += seconds;
    }
    std::erase_if(functions, [](const std::pair<const profile::FunctionId, PythonFunction>& one) {
        return one.second.in_bytecode < kLeastInEvaluator * one.second.seconds;
    });
    const CostlyCode code = cost_of([&](NodeId frame) { return functions.contains(profile.frame_at(frame).function); });
    if (functions.empty() || !code.is_notable(job)) return std::nullopt;

    const PythonFunction& worst =
        std::ranges::max_element(functions, {}, [](auto& one) { return one.second.seconds; })->second;
    Place place = Place::of_function(profile, largest_of(worst.frames));
    if (const uint32_t line = largest_of(worst.lines); line != 0) place.line = line, place.is_call = true;
    return Finding{"interpreter", code.saving, place,
                   fmt::format("{} in Python's bytecode, above all in {}{}.", code.seconds_label(), place.label(),
                               lines_of(worst)),
                   "Write that loop as operations on whole arrays, or compile it with Numba or Cython."};
}

std::optional<Finding> python_imports(const Job& job) {
    // Every script imports, and a brief one does little else.
    constexpr double kLeastImportSeconds = 1, kLeastImportShare = 0.25;
    const std::vector<InPython> python = python_by_node(job.profile);
    if (python.empty()) return std::nullopt;
    const CostlyCode code = costly_code(job, [&](const Crew&, const Lane&, const analysis::Charge& charge) {
        return python[charge.node].is_import ? 1 : 0;
    });
    if (!code.is_notable(job) || code.saving < kLeastImportSeconds || !job.is_worth(code.saving, kLeastImportShare))
        return std::nullopt;
    std::map<std::string, double> packages;
    for (const auto& [node, seconds] : code.by_node) {
        if (python[node].imported != 0) packages[package_of(job.profile, python[node].imported)] += seconds;
    }
    const std::string package = packages.empty() ? "" : largest_of(packages);
    std::map<Place, double> importers;
    for (const auto& [node, seconds] : code.by_node) {
        const InPython& at = python[node];
        if (at.importer != 0 &&
            (package.empty() || (at.imported != 0 && package_of(job.profile, at.imported) == package)))
            importers[Place::of_call(job.profile, at.importer)] += seconds;
    }
    const std::optional<Place> place = importers.empty() ? std::nullopt : std::optional(largest_of(importers));
    // How much of it the job can do without is not known.
    return Finding{
        "interpreter", std::nullopt, place,
        fmt::format("{} in imports{}{}.", code.seconds_label(), package.empty() ? "" : ", above all of " + package,
                    place ? ", from " + place->label() : ""),
        "Import a large package only where it is needed. On a cluster, keep the environment on a local disk "
        "or in one image, not in many small shared files."};
}

std::optional<Finding> python_gil(const Job& job) {
    const auto waiting = profile::activity_named(job.profile.activities, profile::kGilWaitName);
    if (!waiting) return std::nullopt;
    double saving = 0, waited = 0;
    size_t waiters = 0;
    std::map<Place, double> running;
    for (const Crew& crew : job.crews()) {
        double most_saved = 0;
        for (const std::span<const Lane> lanes : crew.by_process()) {
            std::vector<const Lane*> held_up;
            double work = 0, busiest = 0, in_process = 0;
            for (const Lane& lane : lanes) {
                double seconds = 0;
                for (const uint32_t thread : lane.threads) {
                    for (const analysis::Charge& charge : job.selection.charges(thread, profile::kOffCpuTime))
                        seconds += charge.activity == waiting ? charge.tally.value : 0;
                }
                // The GIL is also taken for a moment after each sleep.
                if (seconds < kLeastShare * lane.all) continue;
                held_up.push_back(&lane);
                in_process += seconds;
                work += lane.on_cpu.value;
                busiest = std::max(busiest, lane.on_cpu.value);
                job.visit_work(lane, [&](const analysis::Charge& charge) {
                    const profile::NodeId own = job.stacks[charge.node].own;
                    if (charge.kind == profile::CodeKind::interpreter && own != 0)
                        running[Place::of_function(job.profile, own)] += charge.tally.value;
                });
            }
            if (held_up.size() < 2) continue;
            const double side_by_side = std::max(busiest, work / job.cpus_for(held_up));
            most_saved = std::max(most_saved, std::min(work - side_by_side, in_process));
            waited += in_process;
            waiters += held_up.size();
        }
        saving += crew.weight() * most_saved;
    }
    if (!job.is_worth(saving)) return std::nullopt;
    const auto holder = running.empty() ? std::nullopt : std::optional(largest_of(running));
    return Finding{"interpreter", saving, holder,
                   fmt::format("{} threads waited for the GIL for {} in all, and so took turns{}.", waiters,
                               analysis::seconds_label(waited), holder ? " at " + holder->label() : ""),
                   "Use processes in place of threads, as multiprocessing and mpi4py do, or a free-threaded Python."};
}

}  // namespace strobo::findings

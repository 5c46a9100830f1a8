// A hot loop of the user's that walks through arrays one value at a time, or with vectors far narrower than the CPU's.
// Samples can't tell whether it waits for memory, where vectors gain little, so the finding claims no saving.

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/labels.h"
#include "offline/analysis/loop_frames.h"
#include "offline/analysis/loop_mix.h"
#include "offline/findings/rules.h"
#include "offline/findings/vector_advice.h"
#include "offline/symbols/names.h"
#include "offline/symbols/producer.h"

namespace strobo::findings {
namespace {

constexpr double kLeastLoopShare = 0.25;    ///< Of the sampled CPU time.
constexpr double kLeastLoopSeconds = 0.25;  ///< Of one thread's.

struct SampledLoop {
    analysis::LoopMix mix;
    uint64_t nanoseconds = 0, samples = 0;
    bool calls_maths = false;
};

std::map<uint32_t, SampledLoop> sampled_loops_of(const profile::FunctionCode& code) {
    std::map<uint32_t, SampledLoop> loops;
    for (const profile::SampledAddress& sampled : code.samples) {
        const profile::LoopBlock* block = code.block_at(sampled.address);
        if (block == nullptr) continue;
        SampledLoop& loop = loops[code.copies[block->copy].loop];
        loop.mix.add(code, *block, static_cast<double>(sampled.nanoseconds + sampled.math_nanoseconds));
        loop.nanoseconds += sampled.nanoseconds + sampled.math_nanoseconds;
        loop.samples += sampled.samples;
        loop.calls_maths = loop.calls_maths || sampled.math_nanoseconds > 0;
    }
    return loops;
}

/// No compiler option gives vectors to a search, a recurrence or a walk through pointers.
bool could_use_vectors(const profile::LoopCopy& copy) {
    return copy.contiguous && !copy.recurrence && !copy.exits_early;
}

bool is_too_narrow(const analysis::LoopMix::Result& mix, std::optional<uint32_t> cpu_bits) {
    const profile::Mix& counts = mix.counts;
    if (counts.vector_float == 0) return counts.scalar_float > 0;
    // Compilers choose 256 bits on purpose for many CPUs that have 512.
    return (is_mostly_scalar(counts) && mix.copy->reduction) || (counts.float_bits <= 128 && cpu_bits >= 256U);
}

/// Whether the user built it, and with optimisation. Without that, `unoptimised` is the better finding.
bool is_users_optimised_code(const profile::Profile& profile, const profile::CodeIndex& index,
                             const profile::FunctionCode& code) {
    const std::optional<profile::ModuleId> id = index.module_of(code);
    if (!id || profile.modules[*id].system || profile.modules[*id].kind != profile::CodeKind::own) return false;
    const auto is_of_library = [&](const profile::Function& function) {
        // A library that is linked statically is not theirs, but a template that is compiled with their options is.
        return function.module == *id && function.name == code.name && function.kind != profile::CodeKind::own &&
               function.kind != profile::CodeKind::other;
    };
    return !symbols::shows_no_optimisation(code.producer) && std::ranges::none_of(profile.functions, is_of_library);
}

Place place_of_loop(const profile::FunctionCode& code, const profile::Loop& loop) {
    std::string name = analysis::loop_owner(loop, code.name);
    name.resize(std::min(name.size(), name.find(" " + std::string(symbols::kRegionWithoutParent))));
    return Place{name, loop.file, loop.line};
}

/// The loop's own place, unless it is in a library's template. Then it is the user's function that uses that most.
std::optional<Place> users_place(const Job& job, const Place& loop) {
    const profile::Profile& profile = job.profile;
    std::vector<analysis::Tally> costs =
        analysis::costs_by_node(job.selection, profile::kCpuTime, analysis::Stacks::as_recorded);
    profile::NodeId costliest = 0;
    for (auto node = static_cast<profile::NodeId>(costs.size()); node-- > profile::Node::kFirst;) {
        costs[profile.nodes[node].parent] += costs[node];
        if (profile.function_at(node).name == loop.function &&
            (costliest == 0 || costs[node].value > costs[costliest].value))
            costliest = node;
    }
    if (costliest == 0 || profile.function_at(costliest).kind == profile::CodeKind::own) return loop;
    const profile::NodeId own = job.stacks[costliest].own;
    return own != 0 ? std::optional(Place::of_function(profile, own)) : std::nullopt;
}

double most_cpu_seconds(const Job& job) {
    double seconds = 0;
    for (const Crew& crew : job.crews()) {
        double most = 0;
        for (const Lane& lane : crew.lanes) most = std::max(most, lane.on_cpu.value);
        seconds += crew.weight() * most;
    }
    return seconds;
}

}  // namespace

std::optional<Finding> scalar_loop(const Job& job) {
    // The time at each address is kept only for the run as a whole.
    const profile::MachineCode* all = job.profile.machine_code.get();
    if (all == nullptr || all->functions.empty() || !job.is_whole() || job.selection.filters_costs() ||
        !job.selection.filters().step.empty())
        return std::nullopt;
    const profile::CodeIndex index(job.profile);
    const std::optional<uint32_t> cpu_bits = analysis::cpu_vector_bits(job.profile.run);
    const double thread_seconds = most_cpu_seconds(job);
    std::optional<Finding> finding;
    double largest = kLeastLoopShare;
    for (const profile::FunctionCode& code : all->functions) {
        for (const auto& [id, loop] : sampled_loops_of(code)) {
            const double share =
                static_cast<double>(loop.nanoseconds) / static_cast<double>(std::max<uint64_t>(all->nanoseconds, 1));
            const double seconds = share * thread_seconds;
            if (share < largest || seconds < kLeastLoopSeconds || !job.is_worth(seconds, kLeastLoopShare) ||
                (static_cast<double>(loop.samples) < kLeastSamples && !loop.calls_maths))
                continue;
            const auto mix = loop.mix.result();
            if (!mix || !mix->vector_share || !could_use_vectors(*mix->copy)) continue;
            if (!is_too_narrow(*mix, cpu_bits) || !is_users_optimised_code(job.profile, index, code)) continue;
            largest = share;
            const Place place = place_of_loop(code, code.loops[id]);
            const VectorAdvice advice = vector_advice(
                {code, *mix->copy, mix->counts, mix->counts.float_bits == 0 && mix->vector_bits != 0, cpu_bits});
            const std::optional<Place> own = users_place(job, place);
            const std::string caller = own && own != place ? ", called from " + own->label() + "," : "";
            finding = {"scalar-loop", std::nullopt, own,
                       fmt::format("{:.0f}% of the CPU time is in a loop of {}{} that {}", 100 * share, place.label(),
                                   caller, advice.evidence),
                       advice.advice};
        }
    }
    return finding;
}

}  // namespace strobo::findings

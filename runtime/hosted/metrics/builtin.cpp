#include <algorithm>

#include "runtime/hosted/machine/text.h"
#include "runtime/hosted/metrics/metric.h"

namespace strobo::metrics {
namespace {

/// `factor` times the numerator over the denominator. Each lists the names that can play its part, the best first.
struct Ratio {
    std::string_view key, heading;
    std::string_view numerator, denominator;
    double factor = 1;
    bool share = false;
};

constexpr std::string_view kSeconds;
constexpr std::string_view kCycles =
    "cycles cpu-cycles papi_tot_cyc unhalted_core_cycles cpu_clk_unhalted:thread_p cycles_not_in_halt cpu_cycles";
constexpr std::string_view kInstructions =
    "instructions papi_tot_ins instructions_retired instruction_retired inst_retired:any_p retired_instructions "
    "inst_retired";
constexpr std::string_view kBranches = "branches branch-instructions papi_br_ins";
constexpr std::string_view kBranchMisses = "branch-misses papi_br_msp";
constexpr std::string_view kL1Misses = "l1-dcache-load-misses l1-dcache-misses papi_l1_dcm";
constexpr std::string_view kFlops = "fp-ops papi_dp_ops+papi_sp_ops papi_fp_ops papi_dp_ops papi_sp_ops";

// A key that comes twice has two ways to be computed, and the first that fits is taken.
constexpr Ratio kRatios[] = {
    {"ipc", "IPC", kInstructions, kCycles},
    {"cache_miss_ratio", "cache miss", "cache-misses", "cache-references", 1, true},
    {"cache_mpki", "cache MPKI", "cache-misses", kInstructions, 1000},
    {"l1_miss_ratio", "L1 miss", "l1-dcache-load-misses l1-dcache-misses", "l1-dcache-loads", 1, true},
    {"l1_miss_ratio", "L1 miss", "papi_l1_dcm", "papi_l1_dca papi_lst_ins", 1, true},
    {"l1_mpki", "L1 MPKI", kL1Misses, kInstructions, 1000},
    {"l2_miss_ratio", "L2 miss", "papi_l2_tcm", "papi_l2_tca", 1, true},
    {"l2_miss_ratio", "L2 miss", "papi_l2_dcm", "papi_l2_dca", 1, true},
    {"l2_mpki", "L2 MPKI", "papi_l2_tcm papi_l2_dcm", kInstructions, 1000},
    {"l3_miss_ratio", "L3 miss", "papi_l3_tcm", "papi_l3_tca", 1, true},
    {"l3_miss_ratio", "L3 miss", "llc-load-misses llc-misses", "llc-loads", 1, true},
    {"l3_mpki", "L3 MPKI", "papi_l3_tcm llc-load-misses llc-misses", kInstructions, 1000},
    {"branch_miss_ratio", "branch miss", kBranchMisses, kBranches, 1, true},
    {"branch_miss_ratio", "branch miss", "papi_br_msp", "papi_br_cn", 1, true},
    {"branch_mpki", "branch MPKI", kBranchMisses, kInstructions, 1000},
    {"loads_per_cycle", "loads/cycle", "papi_ld_ins l1-dcache-loads", kCycles},
    {"flops_per_second", "FLOP/s", kFlops, kSeconds},
    {"flops_per_instruction", "FLOP/ins", kFlops, kInstructions},
    {"vector_share", "vector", "vector-fp-ops", "fp-ops", 1, true},
    {"vector_share", "vector", "papi_vec_ins", kInstructions, 1, true},
};

using Steps = std::vector<Metric::Step>;

/// The steps that add up the first choice whose events are all there, each with `modifier` after its name.
Steps operand_steps(std::string_view choices, std::string_view modifier, const std::vector<std::string>& names) {
    if (choices == kSeconds) return {{Metric::Step::Kind::seconds}};
    for (const std::string_view choice : machine::split(choices, " ")) {
        Steps steps;
        for (const std::string_view part : machine::split(choice, "+")) {
            const auto found = std::ranges::find(names, std::string(part).append(modifier));
            if (found == names.end()) {
                steps.clear();
                break;
            }
            steps.push_back({Metric::Step::Kind::event, 0, static_cast<size_t>(found - names.begin())});
            if (steps.size() > 1) steps.push_back({Metric::Step::Kind::add});
        }
        if (!steps.empty()) return steps;
    }
    return {};
}

std::optional<Metric> metric_of(const Ratio& ratio, const std::vector<std::string>& names) {
    // Both operands must count in the same modes.
    for (const std::string_view modifier : {"", ":u", ":k", ":uk", ":ku"}) {
        Steps steps = operand_steps(ratio.numerator, modifier, names);
        const Steps denominator = operand_steps(ratio.denominator, modifier, names);
        if (steps.empty() || denominator.empty()) continue;
        steps.insert(steps.end(), denominator.begin(), denominator.end());
        steps.push_back({Metric::Step::Kind::divide});
        steps.push_back({Metric::Step::Kind::number, ratio.factor});
        steps.push_back({Metric::Step::Kind::multiply});
        return Metric{std::string(ratio.key), std::string(ratio.heading), ratio.share, steps};
    }
    return std::nullopt;
}

/// In lower case, and without the modifiers that change where or how an event is seen, and not what is counted.
std::string operand_name(std::string name) {
    const size_t colon = name.find_last_not_of("ukUKpPSDWH");
    if (colon != std::string::npos && name[colon] == ':') {
        std::string modes = name.substr(colon + 1);
        std::erase_if(modes,
                      [](char letter) { return std::string_view("ukUK").find(letter) == std::string_view::npos; });
        name.replace(colon, std::string::npos, modes.empty() ? "" : ":" + modes);
    }
    return machine::lower_case(name);
}

}  // namespace

std::vector<Metric> builtin_metrics(std::span<const std::string> event_names) {
    std::vector<std::string> names;
    for (const std::string& name : event_names) names.push_back(operand_name(name));
    std::vector<Metric> metrics;
    for (const Ratio& ratio : kRatios) {
        if (!metrics.empty() && metrics.back().key == ratio.key) continue;
        if (auto metric = metric_of(ratio, names)) metrics.push_back(std::move(*metric));
    }
    return metrics;
}

}  // namespace strobo::metrics

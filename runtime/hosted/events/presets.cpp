#include "runtime/hosted/events/presets.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>

#include "runtime/hosted/events/native.h"
#include "runtime/hosted/events/user_file.h"
#include "runtime/hosted/machine/text.h"
#include "runtime/hosted/metrics/metric.h"

namespace strobo::events {
namespace {

#include "papi_text.inc"

using Fields = std::vector<std::string_view>;
/// By name in lower case: the kind of derivation, the formula if there is one, and the operands.
using Definitions = std::map<std::string, Fields>;

// A run of CPU lines opens a section for those models, and a later definition replaces an earlier one.
Definitions definitions_for(std::string_view table, const std::string& model) {
    Definitions definitions;
    bool applies = false;
    bool in_heading = false;
    for (const std::string_view line : machine::split(table, "\r\n")) {
        if (line.starts_with('#')) continue;
        const bool is_heading = !line.starts_with("PRESET") && !line.starts_with("EVENT");
        if (is_heading && !in_heading) applies = false;
        in_heading = is_heading;
        if (!is_heading && !applies) continue;
        Fields fields = machine::split(line.substr(0, line.find('#')), ",");
        if (is_heading) {
            applies = applies || fields == Fields{"CPU", model};
            continue;
        }
        const auto is_remark = [](std::string_view field) { return field == "NOTE" || field.ends_with("DESC"); };
        fields.erase(std::ranges::find_if(fields, is_remark), fields.end());
        if (fields.size() > 3) definitions[machine::lower_case(fields[1])].assign(fields.begin() + 2, fields.end());
    }
    return definitions;
}

std::string read_given_table(const std::string& path) {
    constexpr size_t kLargest = 4 << 20;
    const std::string what = std::string(kPapiTableVariable) + "'s file " + in_quotes(path);
    std::string text = plain_text(read_user_file(path, what, kLargest + 1));
    const auto has_line = [lines = machine::split(text, "\r\n")](std::string_view start) {
        return std::ranges::any_of(lines, [&](std::string_view line) { return line.starts_with(start); });
    };
    if (text.size() > kLargest || !has_line("CPU") || !has_line("PRESET")) {
        throw EventError(EventError::Kind::malformed,
                         what + " is no table of presets. Give the file share/papi/papi_events.csv of a PAPI");
    }
    return text;
}

/// Empty if the user gave none.
std::string_view given_table() {
    static std::map<std::string, std::string> by_path;
    const char* value = secure_getenv(kPapiTableVariable);
    const std::string path(machine::trimmed(value != nullptr ? value : ""));
    if (path.empty()) return {};
    if (!by_path.contains(path)) by_path.emplace(path, read_given_table(path));
    return by_path.at(path);
}

/// PAPI makes some counts of instructions from events that count more than once for an instruction.
void refuse_if_miscounted(const std::string& preset, const std::string& native) {
    const bool counts_flops =
        native.starts_with("RETIRED_SSE_AVX_FLOPS") || native.starts_with("RETIRED_SSE_AVX_OPERATIONS");
    // The vector share is this preset over all instructions, and would pass 100% in a loop of fused multiply-adds.
    const bool counts_fma_twice = preset == "papi_vec_ins" && native.starts_with("FP_ARITH");
    if (!preset.ends_with("_ins") || (!counts_flops && !counts_fma_twice)) return;
    std::string name = preset;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    throw EventError(name, {perf::Refusal::Cause::no_such_event,
                            counts_flops ? "on this CPU, PAPI's definition counts operations and not instructions"
                                         : "on this CPU, PAPI's definition counts a fused multiply-add twice",
                            "count operations with '-e flops'"});
}

std::string infix_of(std::string_view postfix) {
    std::vector<std::string> stack;
    for (const std::string_view token : machine::split(postfix, "|")) {
        if (token.find_first_of("+-*/") == std::string_view::npos || stack.size() < 2) {
            stack.emplace_back(token);
            continue;
        }
        const std::string right = std::move(stack.back());
        stack.pop_back();
        stack.back().insert(0, "(").append(token).append(right).append(")");
    }
    return stack.size() == 1 ? stack.back() : "";
}

/// The weight of each operand in a formula over N0, N1 and so on. Empty unless the formula is their weighted sum.
std::vector<double> weights_in(const std::string& formula, size_t count) try {
    std::vector<std::string> names(count, "N");
    for (size_t index = 0; index < count; ++index) names[index] += std::to_string(index);
    const metrics::Metric metric = metrics::parse_metric("preset=" + formula, names);
    std::vector<double> weights;
    std::vector<metrics::Operand> probe(count);
    double expected = 0;
    for (size_t index = 0; index < count; ++index) {
        std::vector<metrics::Operand> unit(count, {0.0});
        unit[index].value = 1;
        weights.push_back(metric.evaluate(unit, {}).value_or(0));
        const auto value = static_cast<double>(index + 2);
        probe[index].value = value;
        expected += weights.back() * value;
    }
    return metric.evaluate(probe, {}) == expected ? weights : std::vector<double>();
} catch (const std::invalid_argument&) {
    return {};  // It uses what a count can't give, such as the clock rate.
}

// libpfm4 has these two only while its generic Intel PMU is active. Each model has them under another name.
std::string known_name_for(const std::string& name) {
    if ((name != "LLC_REFERENCES" && name != "LLC_MISSES") || find_native(name)) return name;
    std::string plural = "LONGEST_LAT_CACHE:" + name.substr(4);
    if (find_native(plural)) return plural;
    return name == "LLC_MISSES" ? "LONGEST_LAT_CACHE:MISS" : "LONGEST_LAT_CACHE:REFERENCE";
}

// NOLINTNEXTLINE(misc-no-recursion): a definition can name another, and each is used up on the way down
std::vector<WeightedName> expand(Definitions definitions, const std::string& name) {
    const auto entry = definitions.extract(machine::lower_case(name));
    if (!entry) return {{1, name}};
    const std::string_view kind = entry.mapped().front();
    const Fields operands(entry.mapped().begin() + (kind.ends_with("FIX") ? 2 : 1), entry.mapped().end());
    std::vector<double> weights;
    if (kind.ends_with("FIX")) {
        const std::string formula(entry.mapped()[1]);
        weights = weights_in(kind == "DERIVED_POSTFIX" ? infix_of(formula) : formula, operands.size());
    } else if (kind == "NOT_DERIVED") {
        weights = {1};
    } else if (kind == "DERIVED_ADD" || kind == "DERIVED_SUB") {
        weights.assign(operands.size(), kind == "DERIVED_ADD" ? 1 : -1);
        weights.front() = 1;
    }
    std::vector<WeightedName> terms;
    for (size_t index = 0; index < weights.size(); ++index) {
        const std::vector<WeightedName> inner = expand(definitions, std::string(operands[index]));
        if (inner.empty()) return {};
        for (const auto& [weight, native] : inner) terms.push_back({weight * weights[index], native});
    }
    return terms;
}

}  // namespace

std::vector<Listing> list_presets() {
    std::vector<Listing> listings;
    for (const std::string_view line : machine::split(kPapiDescriptions, "\n")) {
        const size_t start = line.find("/*") + 2;
        const std::string_view name = machine::split(line, " \t(").at(1);
        if (name == "PAPI_END") continue;
        listings.push_back(
            {std::string(name), "preset", std::string(machine::trimmed(line.substr(start, line.find("*/") - start)))});
    }
    return listings;
}

std::vector<WeightedName> preset_terms(const std::vector<std::string>& models, const std::string& preset) {
    for (const std::string& model : models) {
        Definitions definitions = definitions_for(given_table(), model);
        if (definitions.empty()) definitions = definitions_for(kPapiDefinitions, model);
        if (definitions.empty()) continue;
        if (!definitions.contains(preset)) break;
        std::vector<WeightedName> terms = expand(definitions, preset);
        for (WeightedName& term : terms) {
            refuse_if_miscounted(preset, term.name);
            term.name = known_name_for(term.name);
        }
        return terms;
    }
    return {};
}

std::vector<WeightedName> generic_preset_terms(const std::string& preset, bool intel) {
    struct StandIn {
        std::string_view preset, events;
        bool only_intel = false;  // Elsewhere the generic event counts another cache level, or stores too.
    };
    constexpr StandIn kStandIns[] = {
        {"papi_tot_cyc", "cycles"},
        {"papi_tot_ins", "instructions"},
        {"papi_ref_cyc", "ref-cycles"},
        {"papi_br_ins", "branches"},
        {"papi_br_msp", "branch-misses"},
        {"papi_l1_dcm", "L1-dcache-load-misses"},
        {"papi_l1_icm", "L1-icache-load-misses"},
        {"papi_l1_tcm", "L1-dcache-load-misses L1-icache-load-misses"},
        {"papi_l3_ldm", "LLC-load-misses"},
        {"papi_tlb_im", "iTLB-load-misses"},
        {"papi_tlb_dm", "dTLB-load-misses dTLB-store-misses", true},
        {"papi_l3_tca", "cache-references", true},
        {"papi_l3_tcm", "cache-misses", true},
        {"papi_ld_ins", "L1-dcache-loads", true},
        {"papi_sr_ins", "L1-dcache-stores", true},
        {"papi_lst_ins", "L1-dcache-loads L1-dcache-stores", true},
    };
    std::vector<WeightedName> terms;
    for (const StandIn& stand_in : kStandIns) {
        if (stand_in.preset != preset || (stand_in.only_intel && !intel)) continue;
        for (const std::string_view name : machine::split(stand_in.events, " "))
            terms.push_back({1, std::string(name)});
    }
    return terms;
}

}  // namespace strobo::events

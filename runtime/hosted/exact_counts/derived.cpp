#include "runtime/hosted/exact_counts/derived.h"

#include <algorithm>
#include <stdexcept>

#include "runtime/hosted/machine/text.h"

namespace strobo::exact {
namespace {

using metrics::Metric;

struct Formula {
    const char* key;
    const char* heading;
    /// Separated by semicolons, the best first.
    std::string_view expressions;
    bool share = false;
    std::optional<Subject> only_for = {};
};

constexpr Formula kFormulas[] = {
    {"misses_per_instruction", "misses/ins", "cache-misses / instructions"},
    {"l2_stall_share", "L2 stalls", "l2-miss-stalls / cycles", true},
    {"l3_stall_share", "L3 stalls", "l3-miss-stalls / cycles", true},
    {"arithmetic_intensity", "FLOP/access",
     "fp-ops / (PAPI_LD_INS + PAPI_SR_INS); fp-ops / (L1-dcache-loads + L1-dcache-stores);"
     "fp-ops / (PAPI_LD_INS + L1-dcache-stores); fp-ops / (L1-dcache-loads + PAPI_SR_INS)"},
    {"flops_per_byte", "FLOP/byte", "fp-ops / (memory-read-bytes + memory-write-bytes)", false, Subject::node},
    {"read_bytes_per_second", "read B/s", "memory-read-bytes / seconds"},
    {"write_bytes_per_second", "write B/s", "memory-write-bytes / seconds"},
    {"bytes_per_second", "memory B/s", "(memory-read-bytes + memory-write-bytes) / seconds"},
    {"package_watts", "package W", "power/energy-pkg/ / seconds"},
    {"dram_watts", "DRAM W", "power/energy-ram/ / seconds"},
    {"frequency_ghz", "GHz",
     "msr/aperf/ / msr/mperf/ * msr/tsc/ / cpus / seconds / 1e9; cycles / counted_seconds / 1e9", false, Subject::node},
    {"frequency_ghz", "GHz", "cycles / counted_seconds / 1e9", false, Subject::program},
    {"busy_share", "busy", "msr/mperf/ / msr/tsc/; cpu_seconds / cpus / seconds", true, Subject::node},
    {"busy_cpus", "CPUs busy", "cpu_seconds / seconds", false, Subject::program},
};

std::vector<Metric> ways_of(const Formula& formula, const std::vector<std::string>& names) {
    std::vector<Metric> ways;
    for (const std::string_view expression : machine::split(formula.expressions, ";")) {
        try {
            Metric& way =
                ways.emplace_back(metrics::parse_metric((formula.key + ("=" + std::string(expression))), names));
            way.heading = formula.heading;
            way.share = formula.share;
        } catch (const std::invalid_argument&) {
            continue;  // An operand is not among the events.
        }
    }
    return ways;
}

Metric hit_ratio_from(Metric metric) {
    metric.key.replace(metric.key.find("miss"), 4, "hit");
    metric.heading.replace(metric.heading.find("miss"), 4, "hit");
    metric.steps.insert(metric.steps.begin(), {Metric::Step::Kind::number, 1});
    metric.steps.push_back({Metric::Step::Kind::subtract});
    return metric;
}

}  // namespace

std::optional<double> DerivedMetric::of(const Sums& sums) const {
    std::vector<metrics::Operand> operands;
    operands.reserve(sums.events.size());
    for (const auto& count : sums.events) operands.push_back({count});
    operands.insert(operands.end(), {{sums.cpu_seconds}, {sums.counted_seconds}, {sums.cpus}});
    for (const Metric& way : ways_) {
        if (const auto value = way.evaluate(operands, {sums.seconds})) return value;
    }
    return std::nullopt;
}

std::vector<DerivedMetric> derived_metrics(std::vector<std::string> event_names, Subject subject,
                                           const std::vector<std::string>& definitions) {
    std::vector<DerivedMetric> all;
    for (const Metric& metric : metrics::builtin_metrics(event_names)) {
        all.emplace_back(std::vector{metric});
        if (metric.key == "l2_miss_ratio" || metric.key == "l3_miss_ratio") {
            all.emplace_back(std::vector{hit_ratio_from(metric)});
        }
    }
    event_names.insert(event_names.end(), {"cpu_seconds", "counted_seconds", "cpus"});
    for (const Formula& formula : kFormulas) {
        if (formula.only_for.value_or(subject) != subject) continue;
        if (auto ways = ways_of(formula, event_names); !ways.empty()) all.emplace_back(std::move(ways));
    }
    for (const std::string& definition : definitions) {
        const Metric metric = metrics::parse_metric(definition, event_names);
        std::erase_if(all, [&](const DerivedMetric& other) { return other.key() == metric.key; });
        all.emplace_back(std::vector{metric});
    }
    return all;
}

}  // namespace strobo::exact

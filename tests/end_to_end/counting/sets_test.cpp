// What the sets stand for on servers that this machine is not, and the arithmetic that no machine here exercises.

#include "offline/stat/msr/meter.h"
#include "runtime/hosted/exact_counts/channel.h"
#include "runtime/hosted/exact_counts/derived.h"
#include "tests/end_to_end/counting/node.h"

namespace strobo::test {
namespace {

using exact::Subject;

std::vector<exact::Wanted> resolved_in(const Sandbox& box, const char* list) {
    return resolve_wanted(list, Subject::node, events::Catalog(box.path() / "sys"));
}

void expect_boxes(const exact::Wanted& wanted, size_t boxes, uint32_t last_type, uint64_t config, double weight) {
    SCOPED_TRACE(wanted.event.name);
    ASSERT_FALSE(wanted.unresolved);
    const events::Term& term = wanted.event.terms.at(0);
    ASSERT_EQ(term.parts.size(), boxes);
    EXPECT_EQ(term.parts.back().encoding.type, last_type);
    EXPECT_EQ(term.parts.back().encoding.config, config);
    EXPECT_EQ(term.parts.back().cpus, std::vector({0, 24}));
    EXPECT_DOUBLE_EQ(term.weight, weight);
}

Sysfs::Files energy_files(const std::string& name, const std::string& code) {
    return {{"format/event", "config:0-7"},
            {"events/" + name, "event=" + code},
            {"events/" + name + ".scale", "2.3283064365386962890625e-10"},
            {"events/" + name + ".unit", "Joules"}};
}

TEST(Sets, AnIntelServersUncoreAndEnergyAreReadFromSysfs) {
    const Sandbox box;
    const Sysfs sysfs(box, {{0, 1}, {24, 25}});
    for (int index = 0; index < 6; index++) {
        Sysfs::Files files{{"format/event", "config:0-7"}, {"format/umask", "config:8-15"}};
        for (const auto& [name, umask] :
             {std::pair("events/cas_count_read", "0x0f"), {"events/cas_count_write", "0x30"}}) {
            files.emplace_back(name, fmt::format("event=0x04,umask={}", umask));
            files.emplace_back(fmt::format("{}.scale", name), "6.103515625e-5");
            files.emplace_back(fmt::format("{}.unit", name), "MiB");
        }
        sysfs.add_uncore_pmu(fmt::format("uncore_imc_{}", index), 60 + index, files);
    }
    sysfs.add_uncore_pmu("uncore_imc_free_running_0", 70, {{"format/event", "config:0-7"}});
    for (int index = 0; index < 24; index++) {
        sysfs.add_uncore_pmu(fmt::format("uncore_cha_{}", index), 20 + index,
                             {{"format/event", "config:0-7"}, {"format/umask", "config:8-15,32-57"}});
    }
    sysfs.add_uncore_pmu("power", 11, energy_files("energy-pkg", "0x02"));
    sysfs.add_uncore_pmu("power", 11, energy_files("energy-ram", "0x03"));

    const auto wanted = resolved_in(box, "memory,energy,uncore_cha/event=0x35,umask=0xc817fe01/,uncore_cha_3/event=1/");
    ASSERT_EQ(wanted.size(), 6U);
    expect_boxes(wanted[0], 6, 65, 0x0F04, 64);
    expect_boxes(wanted[1], 6, 65, 0x3004, 64);
    expect_boxes(wanted[2], 1, 11, 2, 0x1p-32);
    expect_boxes(wanted[3], 1, 11, 3, 0x1p-32);
    expect_boxes(wanted[4], 24, 43, 0xC817FE00000135, 1);
    expect_boxes(wanted[5], 1, 23, 1, 1);
}

TEST(Sets, GraniteRapidsMemoryTrafficIsTheSumOfBothSubchannels) {
    const Sandbox box;
    const Sysfs sysfs(box, {{0, 1}, {24, 25}});
    Sysfs::Files files{{"format/event", "config:0-7"}, {"format/umask", "config:8-15"}};
    sysfs.add_uncore_pmu("uncore_imc_0", 60, files);
    EXPECT_THAT(resolved_in(box, "memory").at(0).unresolved.value().what(), HasSubstr("'strobo events imc' lists"));

    for (const auto& [direction, umask] : {std::pair("read", "0xcf"), {"write", "0xf0"}}) {
        for (const int subchannel : {0, 1}) {
            const std::string name = fmt::format("events/cas_count_{}_sch{}", direction, subchannel);
            files.emplace_back(name, fmt::format("event={},umask={}", 5 + subchannel, umask));
            files.emplace_back(name + ".scale", "6.103515625e-5");
            files.emplace_back(name + ".unit", "MiB");
        }
    }
    for (const int index : {0, 1}) sysfs.add_uncore_pmu(fmt::format("uncore_imc_{}", index), 60 + index, files);
    EXPECT_EQ(resolved_in(box, "{memory}:u").size(), 2U);
    const auto wanted = resolved_in(box, "memory");
    for (const auto& [index, config] : {std::pair(0, 0xCF05), {1, 0xF005}}) {
        exact::Wanted each = wanted.at(index);
        ASSERT_EQ(each.event.terms.size(), 2U);
        expect_boxes(each, 2, 61, config, 64);
        each.event.terms.erase(each.event.terms.begin());
        expect_boxes(each, 2, 61, config + 1, 64);
    }
}

TEST(Sets, AnAmdServersUncoreAndEnergyAreReadFromSysfs) {
    const Sandbox box;
    const Sysfs sysfs(box, {{0, 1}, {24, 25}});
    for (int index = 0; index < 12; index++) {
        sysfs.add_uncore_pmu(fmt::format("amd_umc_{}", index), 14 + index,
                             {{"format/event", "config:0-7"}, {"format/rdwrmask", "config:8-9"}});
    }
    sysfs.add_uncore_pmu("amd_df", 12, {{"format/event", "config:0-7,32-37"}, {"format/umask", "config:8-15,24-27"}});
    sysfs.add_uncore_pmu("power", 30, energy_files("energy-pkg", "0x02"));

    const auto wanted = resolved_in(box, "Memory, ENERGY, amd_df/event=0x1df,umask=0x7fe/");
    ASSERT_EQ(wanted.size(), 5U);
    expect_boxes(wanted[0], 12, 25, 0x10A, 64);
    expect_boxes(wanted[1], 12, 25, 0x20A, 64);
    expect_boxes(wanted[2], 1, 30, 2, 0x1p-32);
    EXPECT_TRUE(wanted[3].unresolved);
    expect_boxes(wanted[4], 1, 12, 0x10700FEDF, 1);
}

TEST(Sets, EachSetsMetricsComeFromItsCounts) {
    const std::vector<std::pair<std::string, double>> counts{{"instructions", 8e9},      {"cycles", 4e9},
                                                             {"cache-misses", 2e6},      {"PAPI_L2_TCA", 1000},
                                                             {"PAPI_L2_TCM", 100},       {"PAPI_L3_TCA", 100},
                                                             {"PAPI_L3_TCM", 25},        {"l2-miss-stalls", 2e9},
                                                             {"l3-miss-stalls", 1e9},    {"fp-ops", 6e9},
                                                             {"PAPI_LD_INS", 2e9},       {"PAPI_SR_INS", 1e9},
                                                             {"memory-read-bytes", 8e9}, {"memory-write-bytes", 4e9}};
    std::vector<std::string> names;
    exact::Sums sums{.seconds = 2, .cpu_seconds = 1.6, .counted_seconds = 1.6, .cpus = 4};
    for (const auto& [name, count] : counts) names.push_back(name), sums.events.emplace_back(count);
    std::map<std::string, double> found;
    for (const auto& metric : derived_metrics(names, Subject::node)) found[metric.key()] = metric.of(sums).value();
    const std::map<std::string, double> expected{{"ipc", 2},
                                                 {"misses_per_instruction", 0.00025},
                                                 {"loads_per_cycle", 0.5},
                                                 {"frequency_ghz", 2.5},
                                                 {"busy_share", 0.2},
                                                 {"l2_hit_ratio", 0.9},
                                                 {"l3_hit_ratio", 0.75},
                                                 {"l2_stall_share", 0.5},
                                                 {"l3_stall_share", 0.25},
                                                 {"flops_per_second", 3e9},
                                                 {"arithmetic_intensity", 2},
                                                 {"flops_per_byte", 0.5},
                                                 {"bytes_per_second", 6e9}};
    for (const auto& [key, value] : expected) EXPECT_DOUBLE_EQ(found[key], value) << key;
}

TEST(Estimates, MultiplexingIsScaledAndHybridCoresAreSummed) {
    const auto value_of = [](const std::vector<exact::Channel>& channels, const std::vector<exact::Delta>& deltas) {
        return estimate(0, channels, deltas, [](size_t /*any*/) { return true; }).value;
    };
    const std::vector<exact::Channel> two_cpus{{.cpu = 0}, {.cpu = 1}};
    EXPECT_EQ(value_of(two_cpus, {{100, 10, 5}, {100, 10, 10}}), 300);
    EXPECT_EQ(value_of(two_cpus, {{0, 10, 0}, {100, 10, 10}}), std::nullopt);
    EXPECT_EQ(value_of(two_cpus, {{.lost = true}, {100, 10, 10}}), std::nullopt);
    EXPECT_EQ(value_of({{}, {}}, {{100, 10, 10}, {0, 10, 0}}), 100);
    EXPECT_EQ(value_of({{}, {}}, {{100, 10, 2}, {50, 10, 3}}), 300);
    // Neither the skew between two kinds of core, nor a few microseconds with a counter, is a reason to scale.
    EXPECT_EQ(value_of({{}, {}}, {{100, 1000, 700}, {50, 1000, 295}}), 150);
    EXPECT_EQ(value_of({{}, {}}, {{100, 1000, 700}, {50, 1000, 500}}), 150);
    EXPECT_EQ(value_of({{}}, {{100, 1'000'000'000, 5000}}), std::nullopt);
    EXPECT_EQ(value_of({{.partial = true}}, {{100, 10, 5}}), 100);
    EXPECT_EQ(value_of({{.weight = 4}, {.term = 1, .weight = -1}}, {{100, 10, 5}, {100, 10, 10}}), 700);
}

TEST(Estimates, AnImpossibleCountIsMissingAndNeverZero) {
    const auto outcome = [](const std::vector<exact::Channel>& channels, const std::vector<exact::Delta>& deltas,
                            int64_t wall_ns = 0) {
        const auto found = estimate(
            0, channels, deltas, [](size_t /*any*/) { return true; }, wall_ns);
        return std::pair(found.value, found.impossible);
    };
    const auto counted = [](double value) { return std::pair(std::optional(value), false); };
    const auto impossible = std::pair(std::optional<double>(), true);
    constexpr int64_t kSecond = 1'000'000'000;
    constexpr int64_t kRange = int64_t{1} << 48;
    EXPECT_EQ(outcome({{}}, {{5000 - kRange, kSecond, kSecond}}), impossible);
    EXPECT_EQ(outcome({{}}, {{kRange, kSecond, kSecond}}), impossible);
    EXPECT_EQ(outcome({{.cpu = 0}, {.cpu = 1}}, {{-1, kSecond, kSecond}, {900, kSecond, kSecond}}), impossible);
    // A day of cycles, read in user space, where the counter's own times have not moved.
    EXPECT_EQ(outcome({{}}, {{kRange, 0, 0}}, 86'400 * kSecond), counted(kRange));
    EXPECT_EQ(outcome({{.weight = 0x1p-32, .cpu = 0, .uncore = true}}, {{kRange / 32, kSecond, kSecond}}),
              counted(2048));
    const std::vector<exact::Channel> difference{{}, {.term = 1, .weight = -1}};
    EXPECT_EQ(outcome(difference, {{70'000, kSecond, kSecond}, {70'020, kSecond, kSecond}}), counted(0));
    EXPECT_EQ(outcome(difference, {{70'000, kSecond, kSecond}, {90'000, kSecond, kSecond}}), impossible);
}

TEST(Estimates, EachKindOfRegisterWrapsAtItsOwnWidth) {
    for (const int width : {40, 48}) EXPECT_EQ(msr::advance(0xC1, (uint64_t{1} << width) - 2, 3), 5U);
    EXPECT_EQ(msr::advance(0x309, 1, uint64_t{1} << 44), (uint64_t{1} << 44) - 1);
    EXPECT_EQ(msr::advance(0x611, UINT32_MAX, 3), 4U);
    EXPECT_EQ(msr::advance(0x10, 0, uint64_t{1} << 50), uint64_t{1} << 50);
}

}  // namespace
}  // namespace strobo::test

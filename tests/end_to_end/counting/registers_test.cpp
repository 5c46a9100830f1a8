// The real command against tests/programs/counting/msr_model.c.

#include "tests/end_to_end/counting/node.h"

namespace strobo::test {
namespace {

/// No real machine has these, so a test that missed the model could not reach a real register.
const std::vector<int> kModelCpus{60000, 60001, 60004, 60005};
/// The sums over those CPUs of the model's `size`, and of its square.
constexpr int kSizes = 1 + 2 + 5 + 6;
constexpr int kSquares = 1 + 4 + 25 + 36;
constexpr uint64_t kAboutToWrap = (uint64_t{1} << 48) - 5;

class Registers : public testing::Test {
protected:
    Registers() {
        const Sysfs sysfs(box, {{60000, 60001}, {60004, 60005}});
        sysfs.add_pmu("cpu", PERF_TYPE_RAW, {{"format/event", "config:0-7"}, {"format/umask", "config:8-15"}});
        for (const uint32_t clock : {0x10, 0xE7, 0xE8}) add(clock, UINT64_MAX / 2);
        box.write("model/log", "");
    }

    void add(uint32_t address, uint64_t value, uint64_t write_mask = 0) const {
        for (const int cpu : kModelCpus) set(cpu, address, value);
        allow(address, write_mask);
    }
    void set(int cpu, uint32_t address, uint64_t value) const {
        box.write(fmt::format("model/{}/{:x}", cpu, address), fmt::format("{:016x}\n", value));
    }
    void allow(uint32_t address, uint64_t mask) const {
        box.write(fmt::format("model/allowlist/{:x}", address), fmt::format("{:x}\n", mask));
    }
    void add_devices(const std::string& name) const {
        if (name == "msr_batch") return box.write("model/dev/cpu/msr_batch", "");
        for (const int cpu : kModelCpus) box.write(fmt::format("model/dev/cpu/{}/{}", cpu, name), "");
    }

    /// A Skylake server with four general counters, as Linux leaves it, but for some leftovers in the controls.
    void be_intel(const std::string& devices = "msr_batch") const {
        box.write("model/cpuinfo", "vendor_id\t: GenuineIntel\nmodel\t\t: 85\nflags\t\t: msr arch_perfmon\n");
        for (uint32_t index = 0; index < 4; index++)
            add(0xC1 + index, kAboutToWrap), add(0x186 + index, 0x1300A0, 0xFFFFFFFF);
        for (uint32_t index = 0; index < 3; index++) add(0x309 + index, kAboutToWrap);
        add(0x38D, 0x8, 0xFFF);
        add(0x38F, 0x2, 0x70000000F);
        add(0x606, 0xA0E03);
        for (const uint32_t energy : {0x611, 0x619}) add(energy, UINT32_MAX - 0xA0005);
        add_devices(devices);
    }

    /// An Intel CPU with eight general counters. `limits` has a bit for each counter that can count an event.
    void be_intel_with_limits(int model, const std::map<uint32_t, uint32_t>& limits) const {
        be_intel();
        box.write("model/cpuinfo",
                  fmt::format("vendor_id\t: GenuineIntel\nmodel\t\t: {}\nflags\t\t: arch_perfmon\n", model));
        for (uint32_t index = 4; index < 8; index++) add(0xC1 + index, 0), add(0x186 + index, 0, 0xFFFFFFFF);
        allow(0x38F, 0x7000000FF);
        for (const auto& [code, counters] : limits) add(0xEEEE0000 + code, counters);
    }

    void be_zen() const {
        box.write("model/cpuinfo",
                  "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17\nflags\t\t: perfctr_core perfmon_v2\n");
        for (uint32_t index = 0; index < 6; index++)
            add(0xC0010200 + 2 * index, 0, UINT64_MAX), add(0xC0010201 + 2 * index, kAboutToWrap);
        add(0xC0000301, 0, 0x3F);
        add(0xC0010299, 0xA1003);
        add(0xC001029B, 1);
        add_devices("msr_safe");
    }

    /// The model counts three of an event's code on each of four CPUs, if the event is on a counter that suits it.
    void expect_right_counts(const std::vector<uint32_t>& codes) const {
        std::string list;
        json expected;
        for (const uint32_t code : codes) {
            list += fmt::format("r{:x},", code);
            expected[fmt::format("r{:x}", code)] = 4 * 3 * code;
        }
        EXPECT_EQ(counted("--source msr -e " + list)["totals"]["events"], expected);
    }

    [[nodiscard]] static std::string modelled(const std::string& arguments) {
        return "STROBO_SYSFS=sys MSR_MODEL=model LD_PRELOAD=./model.so strobo " + arguments;
    }
    [[nodiscard]] Outcome run(const std::string& script) const {
        return box.run("ln -sf " + test_program("msr_model.so") + " model.so; " + script);
    }
    [[nodiscard]] json result_of(const std::string& arguments) const {
        const Outcome outcome = run(modelled(arguments));
        EXPECT_EQ(outcome.status, 0) << outcome;
        EXPECT_THAT(box.read("model/log"), Not(HasSubstr("malformed")));
        return json::parse(outcome.out);
    }
    [[nodiscard]] json counted(const std::string& options) const {
        return result_of("stat --format json -o - " + options + " -- true");
    }
    [[nodiscard]] std::string controls() const {
        return box.output_of("cat model/*0/{18?,38d,38f} model/*5/{18?,38d,38f}");
    }

    void expect_refusal(const std::string& options, const testing::Matcher<std::string>& message) const {
        const std::string before = controls();
        const Outcome outcome = run(modelled("stat --source msr " + options + " -- echo ran"));
        EXPECT_EQ(outcome.status, 2) << outcome;
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, message);
        EXPECT_EQ(controls(), before);
    }

    Sandbox box;
};

TEST_F(Registers, EachDeviceInTurnProgramsCountsAcrossTheWrapAndRestores) {
    for (const std::string devices : {"msr", "msr_safe", "msr_batch"}) {
        be_intel(devices);
        const std::string before = controls();
        const json result =
            counted("--source msr --per-socket -e instructions,cycles,cache-misses,r01d1:u,instructions:k");
        EXPECT_EQ(result["sources"], json({devices == "msr_batch" ? "/dev/cpu/msr_batch" : "/dev/cpu/N/" + devices}));
        EXPECT_EQ(result["totals"]["events"], json({{"instructions", 3000 * kSquares},
                                                    {"cycles", 3000 * kSizes},
                                                    {"cache-misses", 4 * 3 * 0x412E},
                                                    {"r01d1:u", 4 * 2 * 0x1D1},
                                                    {"instructions:k", 1000 * kSquares}}));
        EXPECT_DOUBLE_EQ(result["totals"]["metrics"]["ipc"], 1.0 * kSquares / kSizes);
        EXPECT_DOUBLE_EQ(result["rows"][0]["metrics"]["ipc"], 5.0 / 3);
        EXPECT_EQ(controls(), before);
    }
    EXPECT_THAT(box.read("model/log"), AllOf(HasSubstr("write 60004 186 43412e\n"), HasSubstr("write 60004 38d 33\n"),
                                             HasSubstr("write 60004 38f 300000007\n")));
}

TEST_F(Registers, AmdsCountersAndEnergyAreCounted) {
    be_zen();
    const json events = counted("--source msr -e ipc,energy")["totals"]["events"];
    EXPECT_EQ(events, json({{"instructions", 3000 * kSquares},
                            {"cycles", 3000 * kSizes},
                            {"power/energy-pkg/", 10.0},
                            {"power/energy-ram/", nullptr}}));
    EXPECT_EQ(box.output_of(
                  "cat model/*/c001020[02468a] model/*/c0000301 2>&1 | grep -x '.\\{16\\}' | grep -v '^f' | sort -u"),
              "0000000000000000\n");
}

TEST_F(Registers, EachIntelEventGoesOnACounterThatCanCountIt) {
    constexpr int kSapphireRapids = 0x8F;
    be_intel_with_limits(kSapphireRapids, {{0x3F24, 0xF}, {0x1D1, 0xF}, {0x151, 0xF}, {0x4A4, 0x1}});
    expect_right_counts({0x1C7, 0x4C7, 0x10C7, 0x412E, 0x3F24, 0x1D1, 0x151, 0x4A4});
    expect_refusal("-e r3f24,r1d1,r151,r4a4,r8d1",
                   AllOf(HasSubstr("can't count 'r8d1'"), HasSubstr("only 4 of the 8 general counters")));
    expect_refusal("-e r400", HasSubstr("no general counter can count it"));
    EXPECT_EQ(counted("--source msr -e r100")["totals"]["events"]["r100"], 3000 * kSquares);

    constexpr int kIceLake = 0x6A;
    be_intel_with_limits(kIceLake, {{0x6A3, 0xF}, {0x1F1, 0xF}});
    expect_right_counts({0x1C7, 0x4C7, 0x10C7, 0x14A3, 0x6A3, 0x1F1});
    constexpr int kHaswell = 0x3F;
    be_intel_with_limits(kHaswell, {{0x148, 0x4}});
    expect_right_counts({0x148, 0x1D1, 0x3F24});
}

TEST_F(Registers, ZensFlopEventHasAPairOfCountersWithMergeOnTheSecond) {
    be_zen();
    expect_right_counts({0xC2, 0xF03, 0x103, 0xC3});
    EXPECT_EQ(box.output_of("cat model/6*/c001020[02468a] | sort -u"), "0000000000000000\n");
    const Outcome outcome = run(modelled("stat --source msr -e rc2,rf03,r103,r203 -- true"));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("can't count 'r203'"), HasSubstr("needs a pair")));
}

TEST_F(Registers, WithoutTheOptionClocksAndEnergyAreReadAndNothingIsWritten) {
    be_intel();
    const json result = counted("--per-socket -e default,energy");
    const json& socket = result["rows"][1];
    EXPECT_EQ(socket["events"]["power/energy-pkg/"], 20.0);
    EXPECT_EQ(socket["events"]["power/energy-ram/"], 5.0);
    EXPECT_DOUBLE_EQ(socket["metrics"]["busy_share"], 0.55);
    EXPECT_TRUE(socket["events"]["instructions"].is_null());
    EXPECT_EQ(run(modelled("stat --system -e instructions true")).status, 2);
    EXPECT_EQ(run(modelled("clocks --source msr")).status, 0);
    EXPECT_EQ(box.read("model/log"), "");
}

TEST_F(Registers, ClocksGiveFrequencyAndBusyShareInEveryFormat) {
    be_intel();
    const json readings = result_of("clocks --interval 0.02 -n 3 --format json")["readings"];
    ASSERT_EQ(readings.size(), 3U);
    const json& cpu = readings[2]["rows"][2];
    EXPECT_EQ(cpu["name"], "60004");
    EXPECT_EQ(json({cpu["aperf"], cpu["mperf"], cpu["tsc"], cpu["busy_share"]}),
              json({375'000'000, 250'000'000, 500'000'000, 0.5}));
    EXPECT_NEAR(number(cpu["frequency_ghz"]) * number(readings[2]["seconds"]), 0.75, 1e-6);
    EXPECT_DOUBLE_EQ(readings[2]["totals"]["busy_share"], kSizes / 40.0);

    EXPECT_EQ(run(modelled("clocks --terse --interval 0.02 -n 2 | awk '{ print NF, $3, $5, $8 }'")).out,
              "28 source cpu60000.mperf cpu60000.busy_share\n28 /dev/cpu/msr_batch 50000000 0.1000\n"
              "28 /dev/cpu/msr_batch 50000000 0.1000\n");
    EXPECT_THAT(run(modelled("clocks")).out, AllOf(HasSubstr("Source: /dev/cpu/msr_batch"), HasSubstr("375,000,000")));
    EXPECT_EQ(run(modelled("clocks --format csv --interval 0.02 -n 2 | wc -l")).out, "11\n");
}

TEST_F(Registers, ARegisterThatIsRefusedOrStuckAtZeroIsMissingAndNamed) {
    be_intel();
    std::filesystem::remove(box.path() / "model/allowlist/e8");
    add(0xE7, 0);
    const json result = result_of("clocks --format json");
    EXPECT_THAT(result["missing"]["msr/aperf/"], HasSubstr("allowlist refuses to read register 0xE8 (IA32_APERF)"));
    EXPECT_THAT(result["missing"]["msr/mperf/"], HasSubstr("0xE7 (IA32_MPERF) stays at 0"));
    EXPECT_EQ(result["readings"][0]["totals"], json({{"aperf", nullptr},
                                                     {"mperf", nullptr},
                                                     {"tsc", 2'000'000'000},
                                                     {"frequency_ghz", nullptr},
                                                     {"busy_share", nullptr}}));
}

TEST_F(Registers, WithoutADeviceEachSourceIsNamedWithItsRemedy) {
    be_intel();
    std::filesystem::remove(box.path() / "model/dev/cpu/msr_batch");
    const auto all_three = AllOf(HasSubstr("/dev/cpu/msr_batch: No such file"), HasSubstr("/dev/cpu/60000/msr_safe: "),
                                 HasSubstr("/dev/cpu/60000/msr: "), HasSubstr("modprobe msr"));
    expect_refusal("", all_three);
    const Outcome outcome = run(modelled("clocks"));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("perf_event: "), all_three));
}

TEST_F(Registers, APmuInUseIsLeftAlone) {
    be_intel();
    set(60005, 0x189, 0x53003C);
    expect_refusal("-e instructions", HasSubstr("in use: register 0x189 (IA32_PERFEVTSEL3) of CPU 60005"));
    be_intel();
    set(60001, 0x38D, 0xB0);
    expect_refusal("-e cache-misses", AllOf(HasSubstr("IA32_FIXED_CTR_CTRL"), HasSubstr("nmi_watchdog=0")));
    EXPECT_THAT(box.read("model/log"), Not(HasSubstr("write ")));
}

TEST_F(Registers, WhatTheAllowlistRefusesIsNamedAndUndone) {
    for (const char* devices : {"msr_safe", "msr_batch"}) {
        be_intel(devices);
        allow(0x38F, 0);
        expect_refusal("", HasSubstr("allowlist refuses to write register 0x38F (IA32_PERF_GLOBAL_CTRL)"));
        allow(0x38F, 0xF);
        expect_refusal("", HasSubstr("register 0x38F (IA32_PERF_GLOBAL_CTRL) did not keep"));
        be_intel(devices);
        std::filesystem::remove(box.path() / "model/allowlist/30a");
        expect_refusal("-e cycles", HasSubstr("refuses to read register 0x30A (IA32_FIXED_CTR1)"));
    }
    be_intel();
    expect_refusal("-e r1,r2,r3,r4,r5", AllOf(HasSubstr("can't count 'r5'"), HasSubstr("4 general counters")));
}

TEST_F(Registers, AreRestoredAfterAnySignal) {
    be_intel();
    const std::string before = controls();
    for (const std::string signal : {"TERM", "HUP", "KILL"}) {
        for (const std::string program : {"", "-- sleep 0.5"}) {
            // The output ends only when strobo's guard process does.
            const Outcome outcome =
                run(modelled("stat --source msr " + program) +
                    " & until grep -q 3$ model/60005/38f; do sleep 0.01; done; kill -" + signal + " $!; wait $!");
            EXPECT_GT(outcome.status, 128) << outcome;
            EXPECT_EQ(controls(), before) << signal << ' ' << program;
        }
    }
}

TEST_F(Registers, CountsAreMissingIfAnotherToolTakesTheCounters) {
    be_intel();
    const json result =
        result_of("stat --source msr --format json -o - -- sh -c 'echo 0000000000000000 > model/60001/38d'");
    EXPECT_TRUE(result["totals"]["events"]["instructions"].is_null());
    EXPECT_THAT(result["missing"]["instructions"], HasSubstr("changed register 0x38D"));
    EXPECT_EQ(result["totals"]["events"]["msr/tsc/"], 2'000'000'000);
}

}  // namespace
}  // namespace strobo::test

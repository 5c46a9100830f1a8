#include "tests/end_to_end/events/presets.h"
#include "tests/rigs/arm64/guest.h"

namespace strobo::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// What known_loop runs, or a multiple of it where chance needs more samples. The emulator takes two cycles for each.
constexpr double kLoop = 200e6;
const std::string kReadingModes[] = {"user_reads", "kernel_reads"};

double event_total(const json& report, const std::string& event) { return report.at("totals").at("events").at(event); }

json event_details(const json& report, const std::string& event) {
    return report.at("totals").at("event_details").at(event);
}

TEST_F(Arm64, TotalsOfAKnownLoopAreRightWithUserSpaceReadsOnAndOff) {
    for (const std::string& mode : kReadingModes) {
        const json report = report_of(mode + "/named");
        EXPECT_EQ(json_of(mode + "/info.json").at("user_reads"), mode == "user_reads");
        EXPECT_NEAR(event_total(report, "instructions") / (2 * kLoop), 1, 0.001) << mode;
        EXPECT_NEAR(event_total(report, "cycles") / (4 * kLoop), 1, 0.001) << mode;
        // Each event overflows about 85 times or more, and the first and the last can fall outside the loop.
        EXPECT_NEAR(row_named(report, "inner").at("metrics").at("ipc"), 0.5, 0.026) << mode;
    }
    EXPECT_EQ(text_of("user_reads/descriptors.txt"), "");
    EXPECT_EQ(text_of("kernel_reads/descriptors.txt"), "768\n769\n");
}

TEST_F(Arm64, ThreadsThatEndOrSleepAndForkedChildrenAreAllCounted) {
    for (const std::string& mode : kReadingModes) {
        const json report = report_of(mode + "/family");
        EXPECT_NEAR(event_total(report, "instructions") / (2 * kLoop), 1, 0.002) << mode;
        EXPECT_NEAR(row_named(report, "stays_asleep").at("events").at("instructions").get<double>() / (2 * kLoop), 0.3,
                    0.03);
        EXPECT_EQ(event_details(report, "instructions").at("counted_share"), 1) << mode;
    }
}

TEST_F(Arm64, PresetsAreCountedUnderPlainPreload) {
    const json report = report_of("user_reads/preloaded");
    EXPECT_NEAR(event_total(report, "papi_tot_ins") / kLoop, 1, 0.001);
    EXPECT_NEAR(event_total(report, "PAPI_TOT_CYC") / (2 * kLoop), 1, 0.001);
}

TEST_F(Arm64, DefaultEventsStartAtTheFirstTickAndAreScaledToTheWholeRun) {
    const json report = report_of("user_reads/defaults");
    EXPECT_NEAR(event_total(report, "instructions") / kLoop, 1, 0.02);
    EXPECT_EQ(event_details(report, "cycles").at("attribution"), "overflows");
    EXPECT_LT(event_details(report, "cycles").at("counted_share"), 1);
}

TEST_F(Arm64, InstructionsLandOnTheRightOneOfTwoFunctionsThatTakeShortTurns) {
    const json report = report_of("attribution/profile");
    const json heavy = row_named(report, "heavy");
    EXPECT_NEAR(heavy.at("events").at("instructions").get<double>() / event_total(report, "instructions"), 0.75, 0.03);
    // By time, as deltas would have it, it has nothing like that share.
    EXPECT_LT(heavy.at("share"), 0.6);
}

TEST_F(Arm64, TwelveEventsAreMultiplexedAndScaled) {
    for (const std::string& mode : kReadingModes) {
        const json report = report_of(mode + "/multiplexed");
        const double loop = (mode == "user_reads" ? 1 : 2) * kLoop;
        const json& events = report.at("totals").at("events");
        EXPECT_EQ(events.size(), 12);
        for (const auto& event : events.items()) {
            EXPECT_NEAR(event.value().get<double>() / loop, 1, 0.02) << mode << " " << event.key();
            EXPECT_NEAR(event_details(report, event.key()).at("counted_share"), 0.5, 0.1) << mode << " " << event.key();
        }
    }
}

// The first period is several times too long for this slow machine. With user-space reads, a change opens a new group.
TEST_F(Arm64, AChangeOfPeriodKeepsTheTotalsAndBringsTheWantedOverflows) {
    for (const std::string& mode : kReadingModes) {
        const json report = report_of(mode + "/retuned");
        // Nothing is lost. Entering and leaving the handler is counted: about 0.3% at this rate.
        const auto is_whole = testing::AllOf(testing::Ge(1), testing::Le(1.005));
        EXPECT_THAT(event_total(report, "instructions") / (2 * kLoop), is_whole) << mode;
        EXPECT_THAT(event_total(report, "cycles") / (4 * kLoop), is_whole) << mode;
        const json inner = row_named(report, "inner");
        EXPECT_NEAR(inner.at("events").at("instructions").get<double>() / (2 * kLoop), 1, 0.03) << mode;
        // With n overflows, all in one function, its interval ends 3.84 / n below its count. The first period gives
        // 180 at most. The wanted one gives 360 or more, since the emulator notices an overflow only at an interrupt.
        EXPECT_GT(inner.at("event_intervals").at("instructions").at(0).get<double>() /
                      inner.at("events").at("instructions").get<double>(),
                  0.98)
            << mode;
        // Each event has only some eight turns in a loop of the usual length.
        const double long_loop = (mode == "user_reads" ? 4 : 3) * kLoop;
        const json multiplexed = report_of(mode + "/retuned_multiplexed");
        for (const auto& event : multiplexed.at("totals").at("events").items()) {
            EXPECT_NEAR(event.value().get<double>() / long_loop, 1, 0.03) << mode << " " << event.key();
        }
    }
}

// Each sample then reads the exact CPU clock, which can end the thread's turn.
TEST_F(Arm64, APacedLoopOnASharedCpuWithMultiplexedEventsGetsIntervalsThatHoldTheTruth) {
    const json report = report_of("shared_turns/profile");
    const json truths = json_of("shared_turns/truths.json");
    for (const char* part : {"first_part", "second_part", "third_part"}) {
        const json interval = row_named(report, part).at("total_interval");
        // Chance alone would give it a twentieth of the half second at each side.
        EXPECT_GT(interval.at(1).get<double>() - interval.at(0).get<double>(), 0.2) << part;
        EXPECT_LE(interval.at(0), truths.at(part)) << part;
        EXPECT_GE(interval.at(1), truths.at(part)) << part;
    }
}

TEST_F(Arm64, WithoutLockedMemoryTotalsStayRightAndAreMarkedAsDeltas) {
    const json report = report_of("no_locked_memory/named");
    EXPECT_NEAR(event_total(report, "instructions") / kLoop, 1, 0.001);
    EXPECT_EQ(event_details(report, "instructions").at("attribution"), "deltas");
    EXPECT_EQ(event_details(report, "page-faults").at("attribution"), "deltas");
}

TEST_F(Arm64, RefusalsNameTheCauseAndTheDefaultsGoOnWithoutCounters) {
    EXPECT_THAT(text_of("forbidden/refusal.txt"), HasSubstr("'sysctl kernel.perf_event_paranoid=2'\nstatus 2"));
    EXPECT_THAT(text_of("names/refusal.txt"), HasSubstr("'cache-misses': this CPU has no such event"));
    const json report = report_of("forbidden/defaults");
    EXPECT_GT(event_total(report, "page-faults"), 0);
    EXPECT_THAT(report.at("notes").dump(), HasSubstr("perf_event_paranoid forbids all counting"));
    EXPECT_THAT(json_of("kernel_reads/info.json").at("advice").dump(), HasSubstr("kernel.perf_user_access=1"));
    EXPECT_EQ(json_of("user_reads/info.json").at("counters"), 7);
}

TEST_F(Arm64, PresetsOfA64fxHaveLibpfmsEncodings) {
    expect_presets({{"PAPI_TOT_INS", {{1, "INST_RETIRED"}}},
                    {"PAPI_L1_DCM", {{1, "L1D_CACHE_REFILL"}}},
                    {"PAPI_DP_OPS", {{4, "FP_DP_SCALE_OPS_SPEC"}, {1, "FP_DP_FIXED_OPS_SPEC"}}}},
                   json_of("names/a64fx.json"), text_of("names/a64fx.txt"));
}

TEST_F(Arm64, StacksAreWholeWithoutFramePointers) {
    const json report = report_of("user_reads/named");
    EXPECT_EQ(report.at("totals").at("complete_stack_share"), 1);
    for (const char* caller : {"middle", "outer", "main", "_start"}) {
        EXPECT_GE(row_named(report, caller).at("total_seconds"), self_seconds(report, "inner")) << caller;
    }
    EXPECT_NEAR(self_seconds(report, "inner") / 2, 0.4, 0.03);
}

// The kernel can put the vDSO in the gap between the loader's segments.
TEST_F(Arm64, TheLoaderAndTheVdsoAreNotTakenForEachOther) {
    const json report = report_of("user_reads/lookups");
    double in_loader = 0;
    double in_vdso = 0;
    for (const json& row : report.at("rows")) {
        if (row.at("module") == "ld-linux-aarch64.so.1") in_loader += row.at("self_seconds").get<double>();
        if (row.at("module") == "[vdso]") in_vdso += row.at("self_seconds").get<double>();
    }
    EXPECT_GT(in_loader, 0.01);
    EXPECT_GT(in_vdso, 0.01);
    EXPECT_THAT(report.at("warnings").dump(), testing::Not(HasSubstr("[vdso]")));
}

TEST_F(Arm64, ProgramsThatAreHardOnASamplerRunAsUsualAndAreProfiled) {
    for (const std::string name : {"baseline_thread", "deep_recursion", "fibers", "fork_child", "own_sigprof",
                                   "segv_longjmp", "signals_all_handled", "small_altstack"}) {
        EXPECT_EQ(text_of("cases/" + name + ".txt"), "ok\n") << name;
        const json report = report_of("cases/" + name, "--no-inline");
        EXPECT_NEAR(self_seconds(report, "hot_spot") / (name == "fork_child" || name == "fibers" ? 0.6 : 0.3), 1, 0.25)
            << name;
        EXPECT_GE(report.at("totals").at("complete_stack_share"), 0.95) << name;
    }
}

}  // namespace
}  // namespace strobo::test

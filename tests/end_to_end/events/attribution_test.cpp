#include <gmock/gmock.h>

#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Counting : public testing::Test {
protected:
    void SetUp() override {
        if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    }

    /// Runs a command that leaves a profile in p, and returns what it printed.
    std::string profile(const std::string& command) {
        std::string printed = sandbox.output_of("rm -rf p; " + command);
        report = sandbox.report("p --no-inline");
        return printed;
    }
    [[nodiscard]] double total(const std::string& event) const { return report.at("totals").at("events").at(event); }
    [[nodiscard]] double count(const std::string& function, const std::string& event) const {
        return row_named(report, function).at("events").at(event);
    }
    [[nodiscard]] json details(const std::string& event) const {
        return report.at("totals").at("event_details").at(event);
    }
    static std::string preloaded() {
        return "STROBO_OUTPUT=p LD_LIBRARY_PATH=" + shell_word(build_dir() / "lib") +
               " LD_PRELOAD=libstrobo-preload.so ";
    }

    Sandbox sandbox;
    json report;
};

TEST_F(Counting, ByDefaultFaultsLandOnTheShortFunctionThatCausesThem) {
    const Outcome run = sandbox.run_unprivileged("strobo run -o p -- alternate", {"alternate"});
    ASSERT_EQ(run.status, 0) << run;
    report = sandbox.report("p --metric 'rate=page-faults/seconds' --sort page-faults");
    EXPECT_NEAR(total("page-faults") / std::stod(run.out), 1, 0.01);
    EXPECT_GE(count("touch_pages", "page-faults") / total("page-faults"), 0.95);
    EXPECT_EQ(report.at("rows").at(0).at("name"), "touch_pages");
    EXPECT_EQ(details("page-faults").at("attribution"), "overflows");
    EXPECT_EQ(details("context-switches").at("attribution"), "deltas");
    EXPECT_NEAR(report.at("totals").at("metrics").at("rate").get<double>() / total("page-faults"), 1, 0.05);
}

TEST_F(Counting, DefaultEventsAreAttributedLongBeforeTheFirstSample) {
    profile("strobo run -r 1 -o p -- early_faults");
    EXPECT_NEAR(count("touch_pages", "page-faults"), 20'000, 1000);
}

TEST_F(Counting, TheLoadersFaultsCountOnceInEachProgramOfAChainOfExecs) {
    for (const int programs : {1, 5}) {
        const std::string command = "own_counts exec " + std::to_string(programs - 1);
        // A new process, which inherits no counts from a shell.
        const double alone = std::stod(sandbox.output_of("dash -c '" + command + "; true'"));
        profile("strobo run -o p -- " + command);
        EXPECT_NEAR(total("page-faults"), alone, 20 * programs);
        EXPECT_GT(count("[start-up]", "page-faults"), 30 * programs);
    }
}

TEST_F(Counting, WhatTheCollectorDoesBetweenAForkAndAnExecIsNotTheNextProgramsStartUp) {
    // The tenth and eleventh fields of a process's stat file are its own faults and its children's.
    sandbox.write("loop",
                  "for i in {1..100}; do /bin/true; done; read -a stat </proc/$$/stat; echo $((stat[9] + stat[10]))");
    const double alone = std::stod(sandbox.output_of("dash -c 'bash loop; true'"));
    profile("strobo run -o p -- bash loop");
    EXPECT_NEAR(total("page-faults"), alone, 20 * 100);
}

TEST_F(Counting, AnEventThatOnlyPerfCountsIsMissingForTheStartUp) {
    profile("strobo run -e faults,task-clock -o p -- early_faults");
    report = sandbox.report("p --deltas");
    EXPECT_GT(count("[start-up]", "faults"), 0);
    EXPECT_EQ(row_named(report, "[start-up]").at("events").at("task-clock"), nullptr);
}

TEST_F(Counting, AShortBurstOfSwitchesLeavesTheDefaultEventsOpen) {
    profile("strobo run -o p -- own_counts burst");
    EXPECT_NEAR(count("touch_pages", "page-faults"), 1000, 100);
    EXPECT_THAT(report.at("notes").dump(), testing::Not(HasSubstr("default events were closed")));
}

TEST_F(Counting, EveryIntervalReachesUpByWhatIsUnattributed) {
    // These faults come as the thread starts, before the default events open.
    profile("strobo run -o p -- sh -c 'own_counts exec 3; exec early_faults'");
    const double unattributed = count("[unattributed]", "page-faults");
    ASSERT_GT(unattributed, 500);
    EXPECT_GE(row_named(report, "touch_pages").at("event_intervals").at("page-faults").at(1),
              count("touch_pages", "page-faults") + unattributed);
}

TEST_F(Counting, FaultsInALibraryThatIsUnloadedAreNeverGeneratedCode) {
    profile(
        "strobo run -o p -- own_counts unload \"$(dirname \"$(command -v own_counts)\")\"/plugin_faults_in_passing.so");
    EXPECT_NEAR(count("on_load", "page-faults"), 10'000, 1000);
    EXPECT_THAT(report.at("rows").dump(), testing::Not(HasSubstr("[JIT]")));
}

TEST_F(Counting, NamedEventsWorkUnderPlainPreloadAndKeepTheirNames) {
    sandbox.write("my events", "\xEF\xBB\xBF# mine\r\n\r\nMinor-Faults \r\nfaults:u,\r\n");
    const double faults = std::stod(profile("STROBO_EVENTS='@my events, TASK-CLOCK,' " + preloaded() + "alternate"));
    for (const char* event : {"Minor-Faults", "faults:u"}) {
        EXPECT_NEAR(total(event) / faults, 1, 0.01) << event;
        EXPECT_GE(count("touch_pages", event) / faults, 0.95) << event;
    }
    // The task clock also runs while a hypervisor has taken the CPU away.
    EXPECT_GE(total("TASK-CLOCK"), 0.95e9);
    EXPECT_EQ(details("TASK-CLOCK").at("counted_share"), 1);
}

TEST_F(Counting, AGroupWithAModifierIsCountedByRunAndStat) {
    const std::string list = " -e '{page-faults,minor-faults,cs}:u' ";
    profile("strobo run -o p" + list + "-- early_faults");
    const json counted = json::parse(sandbox.output_of("strobo stat --format json -o -" + list + "-- early_faults"));
    for (const char* event : {"page-faults:u", "minor-faults:u"}) {
        EXPECT_NEAR(count("touch_pages", event), 20'000, 1000) << event;
        EXPECT_NEAR(counted.at("totals").at("events").at(event), 20'000, 1000) << event;
    }
    EXPECT_GE(total("cs"), 0);
}

// The made-up core PMU is really the kernel's software one, so page faults take the path of a hardware event.
TEST_F(Counting, AnEventWithATunedPeriodIsPlacedByTheKernelsRealRecords) {
    sandbox.write("sys/bus/event_source/devices/cpu/type", "1\n");
    const double faults =
        std::stod(profile("STROBO_SYSFS=sys strobo run -r 1000 -e cpu/config=2,name=hw/p -o p -- alternate"));
    EXPECT_EQ(details("hw").at("attribution"), "overflows");
    EXPECT_NEAR(total("hw") / faults, 1, 0.01);
    EXPECT_GE(count("touch_pages", "hw") / faults, 0.95);
}

TEST_F(Counting, LookingUpNamesUnderPlainPreloadLeavesNoTraceInTheProgram) {
    const std::string show = "grep -E 'SigPnd|ShdPnd|SigIgn' /proc/self/status";
    const std::string blocked = "env --block-signal=CHLD ";
    EXPECT_EQ(sandbox.output_of(blocked + "STROBO_EVENTS=cs " + preloaded() + show), sandbox.output_of(blocked + show));
    EXPECT_EQ(sandbox.run("STROBO_EVENTS=cs " + preloaded() + "grep -cE 'libpfm|libstdc' /proc/self/maps").out, "0\n");
    const Outcome misspelt = sandbox.run("STROBO_EVENTS=page-fault " + preloaded() + "cat <<<ran");
    EXPECT_EQ(misspelt.out, "ran\n");
    EXPECT_THAT(misspelt.err,
                testing::MatchesRegex("strobo: unknown event 'page-fault'. Did you mean page-faults[^\n]*\n"));
}

TEST_F(Counting, ThePeriodFollowsTheRateAndKernelModeFaultsGoToTheCall) {
    profile("strobo run -r 250 -o p -- fault_phases");
    // The pages of the first samples after a change of pace can be misplaced, and the rest can't.
    EXPECT_NEAR(count("burst_of_faults", "page-faults"), 60000, 6000);
    EXPECT_NEAR(count("trickle_of_faults", "page-faults"), 2000, 300);
    EXPECT_NEAR(row_named(report, "faults_in_kernel").at("total_events").at("page-faults"), 30000, 6000);
}

TEST_F(Counting, OnlyEventsReadThroughTheKernelHoldADescriptorAndAHighOne) {
    EXPECT_EQ(profile("strobo run -e faults,cs -o p -- open_descriptors"), "");
    EXPECT_EQ(profile("ulimit -n 1024; strobo run -e task-clock -o p -- open_descriptors"), "768\n");
}

TEST_F(Counting, AnEventWhoseDescriptorTheProgramTakesStopsAndSaysSo) {
    profile("strobo run -e task-clock,faults -o p -- open_descriptors replace");
    EXPECT_THAT(details("task-clock").at("counted_share"), testing::AllOf(testing::Gt(0.1), testing::Lt(0.4)));
    EXPECT_THAT(report.at("warnings").dump(), HasSubstr("task-clock stopped early"));
}

TEST_F(Counting, WithoutRoomForADescriptorTheEventIsMissingAndNotZero) {
    EXPECT_EQ(profile("ulimit -n 16; strobo run -e task-clock,faults -o p -- open_descriptors"), "");
    EXPECT_EQ(report.at("totals").at("events").at("task-clock"), nullptr);
    EXPECT_GT(total("faults"), 0);
    EXPECT_THAT(report.at("notes").dump(), HasSubstr("ulimit -n"));
}

TEST_F(Counting, WithoutPerfEventFaultsAreExactAndMarkedAsDeltas) {
    const double faults = std::stod(profile("without_perf_event strobo run -o p -- alternate"));
    EXPECT_NEAR(total("page-faults") / faults, 1, 0.01);
    EXPECT_EQ(details("page-faults").at("attribution"), "deltas");
    EXPECT_THAT(report.at("notes").dump(), HasSubstr("container's filter"));
    const Outcome refused = sandbox.run("without_perf_event strobo run -e task-clock -o q -- echo started");
    EXPECT_EQ(refused.out, "");
    EXPECT_THAT(refused.err, HasSubstr("can't count 'task-clock': a container's filter"));
}

TEST_F(Counting, FaultsInABriefSystemCallDoNotGoToTheCodeThatFollowsIt) {
    sandbox.write("job.c", R"(#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
enum { kBytes = 1 << 20 };
void hash(void) { for (volatile int i = 0; i < 1000000; i++) {} }
int main(void) {
    for (const int zeros = open("/dev/zero", O_RDONLY); clock() < CLOCKS_PER_SEC; hash()) {
        char* fresh = mmap(0, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        read(zeros, fresh, kBytes), munmap(fresh, kBytes);
    }
})");
    profile("cc job.c -o job && strobo run -r 250 -o p -- ./job");
    EXPECT_LT(count("hash", "page-faults"), 0.02 * total("page-faults"));
    EXPECT_GT(row_named(report, "read")["event_intervals"]["page-faults"][1], 0.95 * total("page-faults"));
}

TEST_F(Counting, AFewMoreContextSwitchesAreNoChange) {
    sandbox.output_of(
        "for n in 20 24; do strobo run -o p$n -- perl -e \"select(undef, undef, undef, 0.002) for 1..$n\"; done");
    EXPECT_THAT(sandbox.output_of("COLUMNS=200 strobo diff p20 p24"),
                testing::ContainsRegex("context-switches [^\n]*: unclear"));
}

TEST_F(Counting, ALibrarysFaultsGoToTheCallerThatRanAtTheTime) {
    sandbox.write("job.c", R"(#include <string.h>
#include <sys/mman.h>
#include <time.h>
enum { kBytes = 1 << 20 };
char* fresh(void) { return mmap(0, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
void first_touch(void) { while (clock() < CLOCKS_PER_SEC / 2) munmap(memset(fresh(), 1, kBytes), kBytes); }
void reuse(char* block) { while (clock() < 3 * CLOCKS_PER_SEC / 2) memset(block, 2, kBytes); }
int main(void) { char* block = memset(fresh(), 1, kBytes); first_touch(); reuse(block); })");
    sandbox.output_of("cc -g job.c -o job && strobo run -r 250 -o p -- ./job");
    report = sandbox.report("p --own");
    EXPECT_GT(count("first_touch", "page-faults"), 0.6 * total("page-faults"));
    EXPECT_EQ(row_named(report, "reuse")["event_intervals"]["page-faults"][0], 0);
}

TEST_F(Counting, OnARealPmuTotalsAgreeWithStatAndTheIpcIsDerived) {
    if (!hardware_events_are_allowed()) GTEST_SKIP() << "this machine has no PMU that we may use";
    const std::string work = " -- awk 'BEGIN { for (i = 0; i < 2e7; i++) sum += i }'";
    const json counted = json::parse(sandbox.output_of("strobo stat -e instructions:u --format json -o -" + work));
    profile("strobo run -e ipc -o p" + work);
    EXPECT_NEAR(total("instructions") / counted.at("totals").at("events").at("instructions:u").get<double>(), 1, 0.01);
    EXPECT_NEAR(report.at("totals").at("metrics").at("ipc"), total("instructions") / total("cycles"), 1e-6);
}

}  // namespace
}  // namespace strobo::test

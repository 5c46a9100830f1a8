// The program's limits, symbols and tools stay its own.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <chrono>

#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// What fills_limit gets, bare and profiled. It runs as a user with no other process, so that it has the limit to
/// itself.
class OwnLimits : public testing::Test {
protected:
    void SetUp() override {
        if (geteuid() != 0) GTEST_SKIP() << "it needs root";
        sandbox_.output_of(fmt::format("chmod 777 . && cp -a {0}/bin {0}/lib {1} .", shell_word(build_dir()),
                                       test_program("fills_limit")));
    }

    [[nodiscard]] std::pair<int, int> amounts(const std::string& limit, const std::string& what,
                                              const std::string& variables = "") const {
        const std::string user =
            fmt::format("rm -rf p; {0} prlimit {1} setpriv --reuid={2} --regid={2} --clear-groups ", variables, limit,
                        200'000 + getpid());
        const int bare = std::stoi(sandbox_.output_of(user + "./fills_limit " + what));
        return {bare, std::stoi(sandbox_.output_of(user + "bin/strobo run -o p -- ./fills_limit " + what))};
    }

    const Sandbox sandbox_;
};

TEST_F(OwnLimits, EveryPlaceForAThreadIsTheProgramsEvenWhileTheWriterStays) {
    for (const int limit : {12, 300}) {
        const auto [bare, profiled] = amounts(fmt::format("--nproc={}", limit), "threads", "STROBO_FALLBACKS=tables");
        EXPECT_EQ(bare, limit - 1);
        EXPECT_EQ(profiled, bare);
        EXPECT_GT(self_seconds(sandbox_.report("p"), "hot_spot"), 0.04);
    }
}

TEST_F(OwnLimits, EveryPlaceForAPendingSignalIsThePrograms) {
    const auto [bare, profiled] = amounts("--sigpending=40", "timers");
    EXPECT_EQ(bare, 40);
    // With no perf_event, sampling needs timers, and takes at most a quarter.
    EXPECT_GE(profiled, sandbox_.report("p")["run"]["source"] == "CPU timer" ? 30 : 40);
    EXPECT_GT(self_seconds(sandbox_.report("p"), "hot_spot"), 0.08);
}

TEST_F(OwnLimits, LockedMemoryIsThePrograms) {
    for (const std::string variables : {"", "STROBO_MEMORY=1", "STROBO_MESSAGES=1"}) {
        const auto [bare, profiled] = amounts("--memlock=8388608", "locked", variables);
        EXPECT_GT(bare, 7000);
        EXPECT_NEAR(profiled, bare, 64) << variables;
        EXPECT_NEAR(self_seconds(sandbox_.report("p"), "hot_spot"), 0.2, 0.03) << variables;
    }
}

TEST_F(OwnLimits, MemoryThatAConstructorLocksBeforeTheCollectorsOwnIsThePrograms) {
    sandbox_.write("locks.c",
                   "#include <sys/mman.h>\n"
                   "__attribute__((constructor)) static void lock(void) { mlockall(MCL_CURRENT | MCL_FUTURE); }\n");
    sandbox_.write("app.c",
                   "#include <stdlib.h>\n"
                   "int main(void) { return system(\"grep -oP 'VmLck:\\\\s*\\\\K[0-9]+' /proc/$PPID/status\"); }\n");
    sandbox_.output_of(
        "cc -shared -fPIC locks.c -o locks.so && cc -pg app.c -Wl,--no-as-needed $PWD/locks.so -o fills_limit");
    const auto [bare, profiled] = amounts("--memlock=8388608", "", "STROBO_MEMORY=1");
    EXPECT_GT(bare, 1000);
    EXPECT_NEAR(profiled, bare, 64);
}

TEST_F(OwnLimits, ThreadsAddHardlyAnyMappings) {
    const auto [bare, profiled] = amounts("", "mappings");
    EXPECT_GE(bare, 1500);
    EXPECT_LT(profiled - bare, 1500 / 10);
}

TEST(Addresses, ThatTheProgramGaveBackStayFree) {
    const Sandbox sandbox;
    for (const std::string options : {"", "-r 2000", "--memory", "-e page-faults"}) {
        const Outcome outcome = sandbox.run("strobo run -o p " + options + " -- reuses_addresses");
        EXPECT_EQ(outcome.out, "ok\n") << options << outcome;
    }
    EXPECT_EQ(sandbox.output_of("strobo run -o p -- reuses_addresses reserved-early"), "ok\n");
}

TEST(Ending, AHandlerThatExitsDuringAnExitOrAnExecDoesNotWait) {
    const Sandbox sandbox;
    // Waiting for itself took 5 s of CPU time, and is bounded at 1 s now.
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = sandbox.run(
        "for how in exit exec; do for delay in $(seq 10 25 500); do strobo run -o p -- ends_twice $how $delay || exit; "
        "done; done");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_LT(outcome.cpu_seconds, 2);
    EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(10));
    EXPECT_EQ(
        sandbox.output_of(
            "for run in p/run-*; do strobo report $run --format json; done | grep -c '\"unfinished_processes\": 0'"),
        "40\n");
}

TEST(Ending, TheLastThreadsExitIsTheProcesssEvenWhileTheWriterStays) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.run("STROBO_FALLBACKS=tables strobo run -o p -- ends_twice thread 0").status, 7);
    EXPECT_EQ(sandbox.report("p")["totals"]["unfinished_processes"], 0);
    EXPECT_EQ(sandbox.run("STROBO_FALLBACKS=tables strobo run -o r -- ends_twice second 0").status,
              sandbox.run("ends_twice second 0").status);
    EXPECT_EQ(sandbox.run("STROBO_FALLBACKS=tables strobo run -o q -- ends_twice unseen 0").status, 7);
}

TEST(EndingAlone, EveryThreadOfAStampedeIsInTheProfile) {
    const Sandbox sandbox;
    for (const std::string fallbacks : {"none", "tables"}) {
        sandbox.output_of("STROBO_FALLBACKS=" + fallbacks + " strobo run -o " + fallbacks + " -- stampede 3000");
        EXPECT_EQ(sandbox.report(fallbacks)["totals"]["threads"], 3001) << fallbacks;
    }
}

TEST(Helpers, AThreadThatSleepsInAnMpiCallIsNone) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -o p -- receives_in_thread");
    EXPECT_GE(sandbox.report("p")["totals"]["activity"]["mpi"], 0.35);
}

TEST(InheritedFilter, SamplingDoesWithoutTheCallsThatItKillsFor) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.output_of("confines_itself under 'perf_event_open process_vm_readv close_range' "
                                "strobo run -r 1000 -o p -- confines_itself tsc"),
              "ok\n");
    EXPECT_GT(row_named(sandbox.report("p"), "hot_spot")["total_seconds"], 0.1);
    const Outcome refused = sandbox.run("confines_itself under timer_create strobo run -o q -- true 2>&1");
    EXPECT_NE(refused.status, 0);
    EXPECT_THAT(refused.out, HasSubstr("kills for timer_create"));
}

TEST(InheritedFilter, KillsNoProgramThatHasTheCollectorPreloadedByHand) {
    const Sandbox sandbox;
    const std::string program =
        "env STROBO_OUTPUT=p STROBO_RATE=1000 LD_PRELOAD=" + shell_word(build_dir() / "lib/libstrobo-preload.so") +
        " sh -c 'baseline; true'";
    EXPECT_EQ(sandbox.output_of("confines_itself under 'perf_event_open close_range' " + program), "ok\n");
    EXPECT_GT(row_named(sandbox.report("p"), "hot_spot")["total_seconds"], 0.2);
    const Outcome unsampled = sandbox.run("confines_itself under timer_create " + program);
    EXPECT_EQ(unsampled.out, "ok\n");
    EXPECT_THAT(unsampled.err, testing::MatchesRegex("strobo: [^\n]*kills for timer_create[^\n]*\n"));
}

TEST(Environment, IsTheSameInEveryChild) {
    const Sandbox sandbox;
    EXPECT_EQ(
        sandbox.output_of(
            "strobo run -o p -- bash -c 'env >one; env >two; dash -c env >three; true'; diff <(sort one) <(sort two); "
            "cat one three | grep ^STROBO_RUN= | uniq | wc -l"),
        "1\n");
}

TEST(Budget, ThreadsThatAllGiveUpRightsAtOnceDoNotPollForTheirTurn) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -o p -- stampede 300 setns");
    EXPECT_LT(sandbox.report("p")["totals"]["events"]["context-switches"], 300 * 100);
}

TEST(Budget, TheCostIncludesTheWrappersThatOnlySamplesFind) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 250 -o p -- toggles_mask");
    const auto report = sandbox.report("p");
    const double in_collector = self_seconds(report, "[strobo]");
    EXPECT_GE(report["totals"]["overhead_seconds"], 0.99 * in_collector);
    // The program's own system calls are not ours, and there are at least as many of them.
    EXPECT_LT(in_collector, 0.75 * report["totals"]["kernel_cpu_seconds"].get<double>());
}

TEST(Budget, ThreadsThatHandOverHaveNoEventOpenAndTheReportSaysSo) {
    const Sandbox sandbox;
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    // What is left is the one event that belongs to no running thread.
    EXPECT_EQ(sandbox.output_of("taskset -c 0 strobo run -r 1000 -o p -- hands_over"), "1\n");
    const auto report = sandbox.report("p");
    EXPECT_THAT(report["notes"].dump(),
                testing::AllOf(HasSubstr("default events were closed"), HasSubstr("task-clock")));
    EXPECT_GE(report["totals"]["events"]["context-switches"], 100'000);
    EXPECT_GT(row_named(report, "calm_down")["total_seconds"], 0.15);
    EXPECT_NEAR(row_named(report, "calm_down")["events"]["page-faults"], 2000, 200);
}

#ifdef __x86_64__
TEST(SymbolVersions, AnOldBinaryReachesTheFunctionsThatItWasLinkedWith) {
    const Sandbox sandbox;
    EXPECT_EQ(sandbox.output_of("strobo run -o p -- old_versions"), "ok\n");
    EXPECT_GT(row_named(sandbox.report("p"), "await_worker")["total_off_cpu_seconds"], 0.25);
}
#endif

TEST(SymbolVersions, EveryWrappedFunctionThatLibcHasChangedIsWrappedVersionByVersion) {
    const Sandbox sandbox;
    const auto names = [&](const std::string& library, const std::string& filter) {
        return "<(nm -D --defined-only " + library + " | " + filter + " | sort -u)";
    };
    const std::string changed = R"(awk '{ sub(/@.*/, "", $3); print $3, $1 }' | sort -u | cut -d' ' -f1 | uniq -d)";
    const std::string libc = "$(gcc -print-file-name=libc.so.6)";
    EXPECT_THAT(sandbox.output_of("cat " + names(libc, changed)), HasSubstr("quick_exit"));
    const std::string without_version =
        names(shell_word(build_dir() / "lib/libstrobo-preload.so"), "awk '$3 !~ /@/ { print $3 }'");
    EXPECT_EQ(sandbox.output_of("export LC_ALL=C; comm -12 " + names(libc, changed) + " " + without_version), "");
}

TEST(Tools, GdbRunsAProfiledProgramWithoutStopping) {
    const Sandbox sandbox;
    for (const char* command :
         {"gdb -batch -ex run --args strobo run -r 1000 -o p --", "strobo run -o p -- gdb -batch -ex run"}) {
        const Outcome outcome = sandbox.run(fmt::format("DEBUGINFOD_URLS= {} baseline_thread", command), 60);
        EXPECT_THAT(outcome.out, HasSubstr("exited normally")) << outcome;
        EXPECT_THAT(outcome.out, Not(HasSubstr("received signal")));
        EXPECT_NEAR(self_seconds(sandbox.report("p"), "hot_spot"), 0.3, 0.05);
    }
}

TEST(Tools, ValgrindsThreadCheckersRunTheProgramAlone) {
    const Sandbox sandbox;
    for (const std::string tool : {"helgrind", "drd"}) {
        const Outcome outcome =
            sandbox.run("strobo run -o p -- valgrind -q --error-exitcode=9 --tool=" + tool + " true");
        EXPECT_EQ(outcome.status, 0) << outcome;
        EXPECT_THAT(outcome.err, HasSubstr("the program runs without profiling"));
    }
}

TEST(Tools, AHandlerThatAsksForASignalStackGetsTheProgramsOrTheThreadsOwn) {
    for (const std::string argument : {"", "without"})
        EXPECT_EQ(Sandbox().output_of("strobo run -o p -- reports_own_crash " + argument), "reported\n") << argument;
}

TEST(Tools, AHandlerHasAllOfItsStackHoweverThatWasSetUp) {
    for (const std::string way : {"raw", "disarmed"})
        EXPECT_EQ(Sandbox().output_of("timeout 20 strobo run -r 1000 -o p -- raw_handler " + way), "handled\n") << way;
}

TEST(Tools, AStackOverflowReachesNoHandlerWithoutASignalStack) {
    const Sandbox sandbox;
    sandbox.write(
        "app.c",
        "#include <signal.h>\n#include <unistd.h>\nint descend(void) { return 1 + descend(); }\n"
        "int main(void) { struct sigaction leave = {.sa_handler = _exit, .sa_flags = SA_ONSTACK | SA_NODEFER};"
        "sigaction(SIGSEGV, &leave, 0); return descend(); }\n");
    EXPECT_EQ(
        sandbox.output_of("cc -w app.c -o app; ulimit -c 0 -s 8192; ./app; echo $?; strobo run -o p -- ./app; echo $?"),
        "139\n139\n");
}

TEST(Tools, ThreadSanitizerKnowsWhoCreatedAThread) {
    const Sandbox sandbox;
    sandbox.write("leak.c",
                  "#include <pthread.h>\n#include <unistd.h>\nstatic void* idle(void* none) { return none; }\n"
                  "void start_helper(void) { pthread_t thread; pthread_create(&thread, 0, idle, 0); }\n"
                  "int main(void) { start_helper(); usleep(200000); }\n");
    sandbox.write("known", "thread:start_helper\n");
    const Outcome outcome = sandbox.run(
        "gcc -g -fsanitize=thread leak.c -o leak && TSAN_OPTIONS=suppressions=known setarch -R strobo run -o p -- "
        "./leak");
    EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Tools, ValgrindFindsNoErrorInTheCollector) {
    const Sandbox sandbox;
    for (const std::string program : {"baseline_thread", "fork_child", "small_altstack", "fibers"}) {
        // valgrind takes some tenths of a CPU second to translate the first sample's code, so they work for longer.
        sandbox.output_of(fmt::format("cc -O2 -g -DHOT_SECONDS=0.9 -I {0} {0}/cases/{1}.c -o {1}.long",
                                      shell_word(source_dir() / "tests/programs"), program));
        const Outcome outcome = sandbox.run(
            fmt::format("strobo run -r 250 --clock wall -o {0} -- valgrind -q --error-exitcode=9 ./{0}.long", program));
        EXPECT_EQ(outcome.status, 0) << program;
        EXPECT_EQ(outcome.err, "") << program;
        EXPECT_GT(sandbox.report(program)["totals"]["samples"], 10) << program;
    }
}

}  // namespace
}  // namespace strobo::test

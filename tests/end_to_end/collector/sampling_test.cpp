// Rates, clocks and stacks.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST(Rates, AreDeliveredFromOneToTenThousand) {
    const Sandbox sandbox;
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    for (const auto& [rate, seconds] : {std::pair{1, 2.0}, {100, 0.5}, {250, 0.5}, {1000, 0.4}, {10000, 0.4}}) {
        sandbox.output_of(fmt::format("strobo run -r {0} --no-stacks -o p{0} -- wandering {1}", rate, seconds));
        const double samples = sandbox.report(fmt::format("p{}", rate))["totals"]["samples"];
        // A virtual machine that is held up misses some ticks, and the first sample comes at any time in a period.
        EXPECT_NEAR(samples, rate * seconds, 0.15 * rate * seconds + 1) << rate << " Hz";
    }
}

TEST(Rates, AboveTheTickStillChargeSystemTimeToItsCaller) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 4000 -o p -- half_in_kernel");
    const auto report = sandbox.report("p");
    // Each of the six changes of phase can shift a tick of up to 10 ms.
    EXPECT_NEAR(row_named(report, "hot_spot")["total_seconds"], 0.3, 0.045);
    EXPECT_NEAR(row_named(report, "in_kernel")["total_seconds"], 0.3, 0.045);
}

TEST(OldKernels, SampleUserTimeWithoutInterruptingAndLeaveSystemTimeUnattributed) {
    const Sandbox sandbox;
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here";
    EXPECT_EQ(sandbox.output_of("STROBO_FALLBACKS=clock strobo run -r 2000 -o e -- eintr_bursts"), "ok\n");
    sandbox.output_of("STROBO_FALLBACKS=clock strobo run -r 500 -o p -- half_in_kernel");
    const auto report = sandbox.report("p");
    EXPECT_EQ(report["run"]["source"], "user-mode task-clock");
    EXPECT_NEAR(self_seconds(report, "hot_spot"), 0.3, 0.045);
    EXPECT_NEAR(self_seconds(report, "[unattributed]"), 0.3, 0.045);
}

TEST(Stacks, AreWholeThroughHandlersFibersCallbacksAndDeepRecursion) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 1000 -o p -- stack_shapes");
    EXPECT_GE(sandbox.report("p")["totals"]["complete_stack_share"], 0.99);
    const std::string stacks = sandbox.output_of("strobo report p --format folded");
    EXPECT_THAT(stacks, ContainsRegex("\n?_start;[^\n]*;main;raise_on_signal_stack;[^\n]*;in_handler;hot_spot"));
    EXPECT_THAT(stacks, ContainsRegex("(^|\n)[^;\n]+;in_fiber;hot_spot"));
    EXPECT_THAT(stacks, HasSubstr(";main;realigned;hot_spot"));
    EXPECT_THAT(stacks, ContainsRegex(";main;[^\n]*sort[^\n]*;compare;hot_spot"));
    EXPECT_THAT(stacks, ContainsRegex(";main(;descend)+;\\[\\.\\.\\.\\](;descend)+;hot_spot"));
    EXPECT_THAT(stacks, HasSubstr(";before_main;hot_spot"));
}

#ifdef __x86_64__
TEST(Stacks, EndWhereTheUnwindInformationLies) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 1000 -o p -- wrong_unwind_info");
    EXPECT_LT(sandbox.report("p")["totals"]["complete_stack_share"], 0.1);
    EXPECT_THAT(sandbox.output_of("strobo report p --format folded"), Not(ContainsRegex("main;[^\n]*hot_spot")));
}
#endif

TEST(Tables, AreFlushedWhenFullAndEachSampleCountsOnce) {
    const Sandbox sandbox;
    const Outcome outcome = sandbox.run("STROBO_DEBUG=1 strobo run -r 250 -o p -- wandering 1");
    EXPECT_THAT(outcome.err, ContainsRegex("(flushing table .*){3}finished for exit"));
    const auto totals = sandbox.report("p")["totals"];
    sandbox.write("log", outcome.err);
    EXPECT_EQ(totals["samples"],
              std::stoi(sandbox.output_of("awk '/flushing table/ {n += $(NF - 1)} END {print n}' log")));
    // Each table has a quarter of the time. On a busy machine the few samples of system time can miss some percent.
    EXPECT_GT(totals["accounted_share"], 0.9);
    EXPECT_LT(totals["accounted_share"], 1.03);
    EXPECT_GE(totals["complete_stack_share"], 0.99);
    EXPECT_EQ(sandbox.output_of("find p/run-* -type f | wc -l"), "1\n");
}

TEST(PreloadedObject, NeedsOnlyLibcAndExportsOnlyWhatItInterposes) {
    const Sandbox sandbox;
    const std::string object = shell_word(build_dir() / "lib/libstrobo-preload.so");
    EXPECT_EQ(sandbox.output_of("readelf -d " + object + R"( | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' |
                                 grep -Ev '^(ld-linux|libdl\.|libpthread\.|librt\.)')"),
              "libc.so.6\n");
    const std::string beyond_libc_and_gomp = sandbox.output_of(
        R"(names() { nm -D --defined-only "$@" | awk 'NF == 3 && $2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort -u; }
           export LC_ALL=C
           comm -23 <(names )" +
        object + R"() <(names $(for name in c.so.6 pthread.so.0 gomp.so.1; do gcc -print-file-name=lib$name; done)))");
    EXPECT_EQ(
        beyond_libc_and_gomp,
        "MPI_Pcontrol\n__asan_default_options\n__gmon_start__\nmpi_pcontrol_\nmpi_pcontrol_f08_\nompt_start_tool\n"
        "strobo_amount_hooks_v1\nstrobo_collector_hooks_v1\n");
    EXPECT_THAT(sandbox.output_of("nm -D --defined-only " + object),
                Not(ContainsRegex(" (mem|str[ln]|malloc[^_]|free)")));
}

// Any library's constructor can start the collector. An initialiser that ran later would wipe what it had learnt.
TEST(PreloadedObject, HasNoVariableThatIsInitialisedAtRunTime) {
    const Sandbox sandbox;
    for (const std::string part : {"preload", "memory", "messages"}) {
        EXPECT_THAT(sandbox.output_of("nm " + shell_word(build_dir() / ("lib/libstrobo-" + part + ".so"))),
                    testing::AllOf(HasSubstr("strobo"), Not(HasSubstr("_GLOBAL__sub_I"))))
            << part;
    }
}

}  // namespace
}  // namespace strobo::test

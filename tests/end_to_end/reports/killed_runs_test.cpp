// Diffs of runs that did not do all of their work.

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

TEST(KilledRuns, AreNeverFasterAndPassNoGate) {
    const Sandbox box;
    box.run(
        "strobo run -o whole -- workload seconds=0.8; "
        "strobo run -o killed -- timeout -s KILL --foreground 0.3 workload seconds=9");
    const Outcome gate = box.run("strobo diff whole killed --fail-above 5 --format json");
    EXPECT_EQ(gate.status, 1);
    EXPECT_THAT(gate.err, testing::HasSubstr("a run was killed"));
    const auto totals = nlohmann::json::parse(gate.out)["totals"];
    EXPECT_EQ(totals["verdict"], "unclear");
    EXPECT_EQ(totals["interval"][1], nullptr);
    EXPECT_THAT(box.output_of("strobo diff killed whole --fail-above 5"), testing::HasSubstr(" or less"));
    EXPECT_THAT(box.run("strobo scaling whole killed").err, testing::HasSubstr("'killed' was killed"));
    EXPECT_THAT(box.output_of("strobo report killed"), testing::HasSubstr("peak at least"));
}

TEST(KilledRuns, AreToldFromThoseThatOnlyEndTheirOwnWorkers) {
    const Sandbox box;
    box.output_of("strobo run -o whole -- workload seconds=0.6");
    const auto gate_on = [&](const std::string& command) {
        box.run("strobo run -o other -- " + command);
        return box.run("strobo diff whole other --fail-above 5000").status;
    };
    EXPECT_EQ(gate_on("timeout 0.4 sh -c 'while workload seconds=0.03; do :; done'"), 1);
    // As a JVM does.
    EXPECT_EQ(gate_on("sh -c 'workload seconds=0.1; exit 143'"), 1);
    EXPECT_EQ(gate_on("sh -c 'timeout 0.3 workload seconds=9; true'"), 1);
    EXPECT_EQ(gate_on("sh -c 'workload seconds=0.5; workload seconds=9 & sleep 0.4; kill -9 $!; wait'"), 1);
    EXPECT_EQ(gate_on("sh -c 'timeout 0.1 sleep 9; workload seconds=0.3'"), 0);
    for (const std::string shell : {"bash", "dash"})
        EXPECT_EQ(gate_on(shell + " -c 'seq 1000000 | sort -n -r | head -1'"), 0) << shell;
    box.write("worker.py", "import sys\nsum(range(10**7))\nprint(flush=True)\nsys.stdin.read()\n");
    box.write("parent.py",
              "import subprocess as s, sys, time\n"
              "worker = s.Popen([sys.executable, 'worker.py'], stdin=s.PIPE, stdout=s.PIPE)\n"
              "worker.stdout.readline(), time.sleep(0.1), worker.terminate(), worker.wait()\n");
    EXPECT_EQ(gate_on("/usr/bin/python3 parent.py"), 0);
    EXPECT_EQ(gate_on("sh -c 'workload seconds=0.1; exit 3'"), 0);
    EXPECT_THAT(box.output_of("strobo diff whole other"), testing::HasSubstr("ended with status 3"));
}

TEST(KilledRuns, ThatAreSlowerWithinTheLimitFailForTheKill) {
    const Sandbox box;
    box.run("strobo run -o whole -- workload seconds=0.2; timeout 1.2 strobo run -o killed -- workload seconds=9");
    EXPECT_THAT(box.run("strobo diff whole killed --fail-above 5000").err, testing::HasSubstr("may be past the limit"));
}

TEST(KilledRuns, AreComparedAsTheyAreOnlyIfAllOfThemWereKilled) {
    const Sandbox box;
    box.run(
        "strobo run -o whole -- workload seconds=0.3; "
        "for run in a b; do timeout -s KILL 0.3 strobo run -o $run -- workload seconds=9; done");
    EXPECT_THAT(box.output_of("strobo diff a b --fail-above 5000"), testing::HasSubstr("every run was killed"));
    EXPECT_EQ(box.run("strobo diff --before a whole --after b --fail-above 5000").status, 1);
}

}  // namespace
}  // namespace strobo::test

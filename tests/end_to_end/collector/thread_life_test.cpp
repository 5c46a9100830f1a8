// Where a thread's life went, and what the profile knows of the CPUs that it had.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sched.h>

#include <sstream>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

TEST(ThreadLife, IsSplitIntoComputeIoQueuingAndSleepByDefault) {
    const Sandbox sandbox;
    // The neighbour takes about half of the CPU.
    std::istringstream printed(
        sandbox.output_of(fmt::format("taskset -c {0} sh -c 'while :; do :; done' >/dev/null & trap \"kill $!\" EXIT; "
                                      "taskset -c {0} strobo run -r 250 -o p -- spends_life",
                                      sched_getcpu())));
    int tid = 0;
    double asleep = 0;
    double reading = 0;
    double queued = 0;
    ASSERT_TRUE(printed >> tid >> asleep >> reading >> queued);
    ASSERT_GT(queued, 0.15);
    const auto thread = sandbox.report(fmt::format("p --by thread --thread {}", tid))["rows"][0];
    EXPECT_NEAR(thread["queued_seconds"], queued, 0.05);
    // A call's own time includes the wait for a CPU after it, which the kernel's figure has too.
    const auto& activity = thread["activity"];
    EXPECT_NEAR(activity["cpu-queue"], queued, 0.03 + 0.2 * queued);
    EXPECT_NEAR(activity["sleep"], asleep, 0.03 + 0.2 * queued);
    EXPECT_NEAR(activity["io"], reading, 0.05 + 0.2 * queued);
    EXPECT_NEAR(activity["compute"], 0.3, 0.05);
    EXPECT_NEAR(row_named(sandbox.report("p"), "read_input")["total_off_cpu_seconds"], reading, 0.03 + 0.1 * queued);
}

TEST(ThreadLife, CallsThatNeverBlockAreNeitherSleepNorIoOnASharedCpu) {
    const Sandbox sandbox;
    sandbox.output_of(
        fmt::format("taskset -c {0} sh -c 'while :; do :; done' >/dev/null & trap \"kill $!\" EXIT; "
                    "taskset -c {0} strobo run -r 250 -o p -- polls",
                    sched_getcpu()));
    const auto totals = sandbox.report("p")["totals"];
    const double queued = totals["activity"]["cpu-queue"];
    EXPECT_GT(queued, 0.2);
    EXPECT_LT(totals["activity"]["sleep"], queued / 4);
    EXPECT_LT(totals["activity"]["io"], 0.02);
    EXPECT_GT(totals["accounted_share"], 0.85);
}

TEST(ThreadLife, QueuingAfterAWakeIsNoSleepAndThatOfAnEarlierProgramIsNoQueuing) {
    const Sandbox sandbox;
    sandbox.output_of(
        fmt::format("taskset -c {0} sh -c 'while :; do :; done' >/dev/null & trap \"kill $!\" EXIT; "
                    "taskset -c {0} nice -n 10 strobo run -o p -- works_and_naps 0.001 500 80; "
                    "taskset -c {0} strobo run -o q -- bash -c 'for ((i = 0; i < 200000; i++)); do :; done; exec "
                    "works_and_naps 0 50000 8'",
                    sched_getcpu()));
    const auto thread = sandbox.report("p --by thread")["rows"][0];
    const double queued = thread["queued_seconds"];
    EXPECT_GT(queued, 0.3);
    EXPECT_NEAR(thread["activity"]["sleep"], 80 * 0.00055, 0.03 + queued / 10);
    EXPECT_THAT(sandbox.report("p")["findings"].dump(), testing::Not(testing::HasSubstr("asleep")));
    EXPECT_GT(row_named(sandbox.report("q --by thread"), "works_and_naps")["activity"]["sleep"], 0.36);
}

TEST(ThreadLife, BlockingInCallsTooManyToTimeIsNotCalledSleep) {
    const Sandbox sandbox;
    sandbox.write("app.c", R"(#include <unistd.h>
        int main(void) {
            int there[2], back[2];
            char byte = 0;
            if (pipe(there) != 0 || pipe(back) != 0) return 1;
            const int echoes = fork() == 0;
            for (int trip = 0; trip < 10000; ++trip) {
                if (!echoes && write(there[1], &byte, 1) != 1) return 1;
                if (read(echoes ? there[0] : back[0], &byte, 1) != 1) return 1;
                for (volatile int i = 0; echoes && i < 20000; ++i) continue;
                if (echoes && write(back[1], &byte, 1) != 1) return 1;
            }
        })");
    sandbox.output_of("cc app.c -o app && strobo run -o p -- ./app");
    const auto report = sandbox.report("p");
    EXPECT_LT(report["totals"]["activity"]["sleep"], 0.05 * report["run"]["seconds"].get<double>());
}

TEST(ThreadLife, TimeThatAHypervisorStealsIsQueuingAndNotSleep) {
    const Sandbox sandbox;
    sandbox.output_of(fmt::format("cc -O2 -I{0} {0}/collector/works_and_naps.c {1} -o app",
                                  shell_word(source_dir() / "tests/programs"), test_program("stealing_host.so")));
    for (const auto& [jump, rounds] : {std::pair(8500, "0.4 0 1"), {700, "0.001 1000 300"}, {8500, "0.02 3000 20"}}) {
        std::istringstream printed(
            sandbox.output_of(fmt::format("STOLEN_MICROSECONDS={} strobo run -r 250 -o p -- ./app {}", jump, rounds)));
        double napped = 0;
        double lost = 0;
        ASSERT_TRUE(printed >> napped >> lost);
        ASSERT_GT(lost, 0.1);
        const auto thread = sandbox.report("p --by thread")["rows"][0];
        const double asleep = thread["activity"]["sleep"];
        // On a shared CPU, a part of each nap is queuing too.
        EXPECT_LT(asleep, napped + 0.02 + lost / 4) << rounds;
        EXPECT_NEAR(asleep + thread["activity"]["cpu-queue"].get<double>(), napped + lost, 0.03 + lost / 4) << rounds;
        EXPECT_GT(thread["queued_seconds"], lost * 3 / 4 - 0.02) << rounds;
    }
}

TEST(ThreadLife, TheProfileKnowsItsCpusAndOnlyTheListedVariables) {
    const Sandbox sandbox;
    const std::string cpu = std::to_string(sched_getcpu());
    sandbox.output_of("SLURM_JOB_ID=4711 API_TOKEN=hunter2 taskset -c " + cpu +
                      " strobo run -o p -- sh -c 'OMP_NUM_THREADS=3 baseline; true'");
    const auto report = sandbox.report("p --by thread");
    EXPECT_EQ(row_named(report, "baseline")["allowed_cpus"], cpu);
    const auto& host = report["run"]["hosts"][0];
    EXPECT_EQ(host["online_cpus"].get<std::string>() + "\n", sandbox.output_of("cat /sys/devices/system/cpu/online"));
    EXPECT_EQ(host["cores"][0].get<std::string>() + "\n",
              sandbox.output_of("cat /sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list"));
    EXPECT_EQ(report["run"]["variables"]["OMP_NUM_THREADS"], "3");
    EXPECT_EQ(report["run"]["variables"]["SLURM_JOB_ID"], "4711");
    EXPECT_THAT(report.dump(), testing::Not(testing::HasSubstr("hunter2")));
    EXPECT_EQ(sandbox.run("grep -r hunter2 p").status, 1);
}

TEST(ThreadLife, ACgroupsLimitsAreFoundAboveTheProcessInEitherHierarchy) {
    const Sandbox sandbox;
    if (sandbox.run("unshare -rm true").status != 0) GTEST_SKIP() << "no mount namespace can be made here";
    // The folders of /proc/self/cgroup are missing from this stand-in, as they are in many containers.
    sandbox.write("job", R"(mount -t tmpfs none /sys/fs/cgroup
        for folder in . $(cut -d: -f2 /proc/self/cgroup); do
            mkdir -p /sys/fs/cgroup/$folder && cd /sys/fs/cgroup/$folder
            echo 150000 100000 >cpu.max; echo 0,2-3 >cpuset.cpus.effective; cd - >/dev/null
        done
        strobo run -o p -- true)");
    sandbox.output_of("unshare -rm bash -e job");
    const auto host = sandbox.report("p")["run"]["hosts"][0];
    EXPECT_EQ(host["cpu_quota"], 1.5);
    EXPECT_EQ(host["cpuset"], "0,2-3");
}

TEST(UnseenThreads, HaveTheirTimeShownAsMissing) {
    const Sandbox sandbox;
    sandbox.output_of("strobo run -r 250 -o p -- works_in_timer");
    const nlohmann::json report = sandbox.report("p");
    EXPECT_NEAR(self_seconds(report, "[unattributed]"), 0.4, 0.03);
    EXPECT_NEAR(row_named(report, "hot_spot")["share"], 0.2, 0.06);
    EXPECT_GT(row_named(report, "hot_spot")["self_interval"][1], 0.48);
    EXPECT_TRUE(report["imbalance"].is_null());
    EXPECT_THAT(sandbox.output_of("strobo report p"), testing::HasSubstr("too much of the time is unattributed"));
    EXPECT_EQ(report["totals"]["threads"], 1);
    EXPECT_TRUE(row_named(sandbox.report("p --by thread"), "[unseen threads]")["tid"].is_null());
}

TEST(UnseenThreads, HaveTheirTimeShownAsMissingAfterAKill) {
    const Sandbox sandbox;
    sandbox.run("strobo run -r 250 -o p -- works_in_timer 0.1 kill");
    const nlohmann::json report = sandbox.report("p");
    EXPECT_NEAR(self_seconds(report, "[unattributed]"), 0.4, 0.03);
    EXPECT_NEAR(row_named(report, "hot_spot")["share"], 0.2, 0.06);
    EXPECT_GT(row_named(report, "hot_spot")["self_interval"][1], 0.48);
}

TEST(UnseenThreads, AreNotSuspectedOfAKilledProcessThatHasNone) {
    const Sandbox sandbox;
    for (const char* rate : {"2", "100", "2000"}) {
        sandbox.run(fmt::format("timeout -s KILL 0.7 strobo run -r {} -o p -- workload lanes=8 seconds=5", rate));
        EXPECT_THAT(sandbox.report("p --by thread").dump(), testing::Not(testing::HasSubstr("unseen threads"))) << rate;
    }
}

TEST(UnseenThreads, AreNotTakenForNeighboursOrForAChangeOfSize) {
    const Sandbox sandbox;
    sandbox.output_of(
        fmt::format("taskset -c {} strobo run -r 250 -o p -- works_in_timer 0.4 && "
                    "strobo run -r 250 -o q -- workload lanes=2",
                    sched_getcpu()));
    EXPECT_EQ(sandbox.report("p")["findings"], nlohmann::json::array());
    EXPECT_THAT(sandbox.output_of("strobo diff p q"),
                testing::AllOf(testing::HasSubstr("never seen"), testing::Not(testing::HasSubstr("Scaling"))));
}

TEST(BriefThreads, ThatAreParkedAtAKillHaveNoMoreTimeThanTheyUsed) {
    const Sandbox sandbox;
    sandbox.write("app.c", R"(#include <pthread.h>
        #include <signal.h>
        #include <stdio.h>
        #include <time.h>
        #include <unistd.h>
        static _Atomic int parked;
        static void work(int steps) { for (volatile int i = 0; i < steps; ++i) continue; }
        static void* serve(void* none) { work(500000); ++parked; pause(); return none; }
        int main(void) {
            pthread_t thread;
            for (int i = 0; i < 500; ++i) pthread_create(&thread, 0, serve, 0);
            while (parked < 500) usleep(10000);
            work(50000000);
            dprintf(1, "%f", 1.0 * clock() / CLOCKS_PER_SEC);
            raise(SIGKILL);
        })");
    const double used = std::stod(sandbox.run("cc app.c -pthread -o app && strobo run -o p -- ./app").out);
    const double shown = sandbox.report("p")["totals"]["cpu_seconds"];
    EXPECT_LT(shown, used + 0.005);
    EXPECT_GT(shown, 0.8 * used - 0.06);
}

TEST(BriefThreads, LeaveNoCpuTimeOutOfTheRows) {
    const Sandbox sandbox;
    sandbox.write("app.c",
                  "#include <pthread.h>\nstatic void* idle(void* none) { return none; }\n"
                  "int main(void) { pthread_t thread; for (int i = 0; i < 8000; ++i) "
                  "pthread_create(&thread, 0, idle, 0), pthread_join(thread, 0); }\n");
    sandbox.output_of("cc app.c -pthread -o app && strobo run -o p -- ./app");
    const nlohmann::json report = sandbox.report("p");
    const double kernel = report["totals"]["kernel_cpu_seconds"];
    EXPECT_NEAR(report["totals"]["cpu_seconds"], kernel, 0.011 + 0.02 * kernel);
    EXPECT_EQ(report["totals"]["threads"], 8001);
    EXPECT_THAT(report["notes"].dump(), testing::Not(testing::HasSubstr("past pthread_create")));
}

}  // namespace
}  // namespace strobo::test

#include <unistd.h>

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

struct Mpi {
    std::string name;  ///< Debian's suffix for its commands.
    std::string title;
    std::string launcher;
    std::string slurm_plugin;
    /// Options that put two ranks on a second host, which ./remote-shell stands for.
    std::string two_hosts;
};

std::ostream& operator<<(std::ostream& stream, const Mpi& mpi) { return stream << mpi.title; }

const Mpi kOpenMpi = {"openmpi", "Open MPI", "mpirun.openmpi", "pmix",
                      "--mca plm_rsh_agent ./remote-shell -H 127.0.0.2:2"};
const Mpi kMpich = {"mpich", "MPICH", "mpirun.mpich -localhost 127.0.0.1", "pmi2",
                    "-launcher rsh -launcher-exec ./remote-shell -hosts 127.0.0.2:2 -genvnone"};

class Job : public LocalJobs {
protected:
    void build_uneven_ranks(const Mpi& mpi, const std::string& more = "") const {
        launch(
            fmt::format("mpicc.{} {} {} {} -o app", mpi.name, compile_options(), launch_file("uneven_ranks.c"), more));
    }

    static void expect_uneven_ranks(const Json& report) {
        EXPECT_EQ(report["totals"]["ranks"], 2);
        EXPECT_EQ(report["totals"]["processes"], 2);
        const Json spread = row_named(report, "hot_spot")["ranks"];
        EXPECT_THAT(spread["max"].get<double>(), about_seconds(0.4));
        EXPECT_THAT(spread["min"].get<double>(), about_seconds(0.2));
        EXPECT_EQ(spread["max_rank"], 0);
    }

    /// Rank 1's longest wait, start-up and shut-down aside.
    [[nodiscard]] Json longest_wait() const {
        const Json report = box.report("p --by mpi-call --rank 1");
        for (const Json& row : report["rows"]) {
            const std::string name = row["name"];
            if (!name.starts_with("MPI_Init") && name != "MPI_Finalize") return row;
        }
        throw std::runtime_error("no MPI call in " + report.dump());
    }
};

// Two ranks need both cores: a rank that shares one and polls its CPU clock can miss every tick.
class Launchers : public Job, public testing::WithParamInterface<Mpi> {
protected:
    const Mpi& mpi = GetParam();
};

TEST_P(Launchers, AProgramStartedWithoutOneIsReportedWithoutItsDaemon) {
    build_uneven_ranks(mpi);
    launch("strobo run -o p ./app");
    const Json totals = box.report("p")["totals"];
    EXPECT_EQ(totals["processes"], 1);
}

TEST_P(Launchers, RanksAgreeOnADefaultDirectoryAndOneOfThemTellsIt) {
    build_uneven_ranks(mpi);
    const Outcome outcome = launch(mpi.launcher + " -n 1 strobo run -r 250 ./app : -n 1 strobo run -r 250 env ./app");
    EXPECT_EQ(outcome.out, "sum 1\n");
    EXPECT_EQ(outcome.err, "strobo: writing the profile to " + box.output_of("ls -d strobo-*"));
    const Json report = box.report("strobo-job-*");
    EXPECT_EQ(report["run"]["launcher"], mpi.title);
    EXPECT_EQ(report["run"]["job_size"], 2);
    EXPECT_THAT(row_named(report, "hot_spot")["ranks"]["max"].get<double>(), about_seconds(0.4));
    EXPECT_EQ(report["totals"]["ranks"], 2);
}

TEST_P(Launchers, BeforeTheLauncherItProfilesTheRanksAndLeavesTheLauncherOut) {
    build_uneven_ranks(mpi);
    EXPECT_EQ(launch("strobo run -r 250 -o p -- " + mpi.launcher + " -n 2 ./app").out, "sum 1\n");
    expect_uneven_ranks(box.report("p"));
    EXPECT_EQ(box.output_of("find p -name '*.live'"), "");
}

TEST_P(Launchers, RanksOnAnotherHostGetTheVariables) {
    write_remote_shell();
    launch(
        fmt::format("strobo run -r 250 -e minor-faults -o p -- {0} {1} -n 1 {2} 0.1 : -n 1 {2} 0.1"
                    " && test -e used",
                    mpi.launcher, mpi.two_hosts, test_program("burn")));
    const Json report = box.report("p");
    EXPECT_EQ(report["totals"]["ranks"], 2);
    EXPECT_EQ(report["run"]["rate"], 250);
    EXPECT_TRUE(report["totals"]["events"].contains("minor-faults"));
}

TEST_P(Launchers, EachJobAndEachRunInAJobIsKeptApart) {
    launch(mpi.launcher + " -n 3 sh -c 'strobo run -o p burn 0.02; true'");
    launch(mpi.launcher + " -n 2 strobo run -o p burn 0.03");
    launch(plain_preload() + "; export STROBO_OUTPUT=p; " + mpi.launcher +
           " -n 2 env LD_PRELOAD=$LD_PRELOAD burn 0.04");
    const Json newest = box.report("p");
    EXPECT_EQ(newest["run"]["command"].back(), "0.04");
    EXPECT_EQ(newest["totals"]["processes"], 2);
    std::vector<int> processes;
    for (const std::string name : newest["run"]["other_runs"])
        processes.push_back(box.report("p/" + name)["totals"]["processes"]);
    EXPECT_THAT(processes, testing::UnorderedElementsAre(3, 2));
}

TEST_P(Launchers, RanksLeftOutByChoiceAreNotMissingButOthersAreNamed) {
    const Outcome subset = launch(mpi.launcher + " -n 4 strobo run --ranks 1-2,100 -o subset burn 0.02");
    EXPECT_EQ(count_of(subset.out, "ok\n"), 4);
    const Json chosen = box.report("subset --by rank");
    EXPECT_EQ(chosen["totals"]["ranks"], 2);
    EXPECT_NO_THROW(row_named(chosen, "1"));
    EXPECT_NO_THROW(row_named(chosen, "2"));
    EXPECT_EQ(chosen["run"]["missing_ranks"], Json::array());

    launch(mpi.launcher + " -n 2 strobo run -o p burn 0.02 : -n 1 burn : -n 1 strobo run -o p burn 0.02");
    EXPECT_EQ(box.report("p")["run"]["missing_ranks"], Json::array({2}));
    EXPECT_THAT(box.output_of("strobo report p"),
                testing::ContainsRegex("[Rr]ank 2[^\n]*(missing|no )|(issing|no )[^\n]*ank 2"));
}

TEST_P(Launchers, OneRankSpeaksOfBadInput) {
    for (const char* words : {"-r fast burn", "no-such-program"}) {
        const Outcome outcome =
            box.run(fmt::format("{} TMPDIR=$PWD {} -n 3 strobo run {}", kLoopback, mpi.launcher, words));
        EXPECT_NE(outcome.status, 0);
        EXPECT_EQ(count_of(outcome.err, "strobo: "), 1) << outcome;
    }
}

TEST_P(Launchers, PcontrolPausesAndAProgramsOwnPmpiToolStillSeesEveryCall) {
    launch(fmt::format("mpicc.{} -shared -fPIC {} -o libtool.so", mpi.name, launch_file("pmpi_tool.c")));
    build_uneven_ranks(mpi, "-L. -ltool -Wl,-rpath,$PWD");
    const Outcome outcome = launch(mpi.launcher + " -n 2 strobo run -r 250 -o p ./app pause");
    EXPECT_EQ(outcome.out, "sum 1\ntool saw 1 reductions and 2 controls\n");
    const Json report = box.report("p");
    expect_uneven_ranks(report);
    EXPECT_EQ(self_seconds(report, "other_work"), 0);
    EXPECT_THAT(report["totals"]["paused_seconds"].get<double>(), about_seconds(0.4));
}

TEST_P(Launchers, AHybridFortranProgramShowsItsThreadsImbalanceAndMpiCall) {
    launch(fmt::format("mpif90.{} -O1 -g -fno-inline -fopenmp {} -o app", mpi.name, launch_file("hybrid.f90")));
    EXPECT_EQ(launch(mpi.launcher + " -n 2 strobo run -r 250 -o p ./app").out, "sum 1\n");
    const Json report = box.report("p");
    const Json flux = row_named(report, "solver::flux");
    EXPECT_THAT(flux["ranks"]["max"].get<double>(), about_seconds(0.8));
    EXPECT_THAT(flux["ranks"]["min"].get<double>(), about_seconds(0.4));
    EXPECT_EQ(report["imbalance"]["slowest"], 0);
    EXPECT_GE(row_named(report, "solver::relax")["total_seconds"], 0.98 * flux["self_seconds"].get<double>());
    const Json wait = longest_wait();
    EXPECT_EQ(wait["name"], "MPI_Allreduce");
    EXPECT_EQ(wait["caller"], "solver::exchange");
}

class Slurm : public Launchers {
protected:
    void SetUp() override {
        if (geteuid() != 0) GTEST_SKIP() << "Slurm's daemons need root";
    }
};

TEST_P(Slurm, AJobEndedByScancelReportsEveryRank) {
    build_uneven_ranks(mpi);
    in_slurm(fmt::format(R"(touch out; srun --mpi={} -n 2 strobo run -r 250 -o p ./app hang > out &
        until grep -q sum out; do kill -0 $!; sleep 0.05; done; scancel 1; ! wait $!)",
                         mpi.slurm_plugin));
    const Json report = box.report("p");
    expect_uneven_ranks(report);
    EXPECT_EQ(report["run"]["launcher"], "Slurm");
    EXPECT_EQ(report["run"]["job_size"], 2);
    EXPECT_EQ(report["totals"]["unfinished_processes"], 2);
}

TEST_P(Slurm, InABatchScriptRanksComeFromTheInnermostLauncher) {
    box.write("job", fmt::format(R"(#!/bin/sh -e
        strobo run -o serial burn 0.02
        strobo run -o before-srun -- srun --export=NONE -n 2 {0} 0.02
        strobo run -o before-mpirun -- {1} -n 2 {0} 0.02
        {1} -n 2 strobo run -o behind-mpirun {0} 0.02
        srun -n 2 sh -c 'strobo run burn 0.02 && strobo run burn 0.02'
        touch ended)",
                                 test_program("burn"), mpi.launcher));
    in_slurm(
        "sbatch -n 2 -o log job; until [ -e ended ]; do squeue -h | grep -q . || { cat log; test -e ended; }; sleep "
        "0.1; done");
    EXPECT_EQ(box.report("serial")["run"]["launcher"], nullptr);
    for (const char* profile : {"before-srun", "before-mpirun", "behind-mpirun", "strobo-job-1.*"}) {
        const Json totals = box.report(profile)["totals"];
        EXPECT_EQ(totals["ranks"], 2) << profile;
        EXPECT_EQ(totals["processes"], 2) << profile;
    }
    EXPECT_EQ(box.report("strobo-job-1.*")["run"]["other_runs"].size(), 1);
}

const auto kMpiName = [](const auto& test) { return test.param.name; };
INSTANTIATE_TEST_SUITE_P(, Launchers, testing::Values(kOpenMpi, kMpich), kMpiName);
INSTANTIATE_TEST_SUITE_P(, Slurm, testing::Values(kOpenMpi, kMpich), kMpiName);

using LammpsAlone = Job;
constexpr char kPairForces[] = "LAMMPS_NS::PairLJCut::compute";

TEST_F(LammpsAlone, OnTwoRanksThePairForcesAreOnTopAndTheSamplesAccountForTheCpuTime) {
    launch(fmt::format(R"(mpirun.openmpi -n 2 bash -c 'TIMEFORMAT="%3U %3S"; {{ time "$@"; }} 2>> times' - \
        strobo run -o p -- lmp -in {} -log none)",
                       launch_file("liquid.lmp")));
    const double cpu_seconds = std::stod(box.output_of("awk '{ sum += $1 + $2 } END { print sum }' times"));
    const Json report = box.report("p");
    // On a busy machine a rank can spin in MPI for longer than it computes.
    const auto top = std::ranges::find_if(report["rows"], [](const Json& row) { return row["module"] != "MPI"; });
    EXPECT_THAT(top->at("name").get<std::string>(), testing::StartsWith(kPairForces));
    EXPECT_GE(report["totals"]["complete_stack_share"], 0.99);
    EXPECT_NEAR(report["totals"]["cpu_seconds"], cpu_seconds, 0.02 * cpu_seconds);
    EXPECT_EQ(report["totals"]["ranks"], 2);
}

TEST_F(LammpsAlone, InAPartlyFilledBoxRankZeroIsSlowestAndRankOneWaitsInMpi) {
    launch("mpirun.openmpi -n 2 strobo run -r 1000 -o p -- lmp -log log -var filled 0.75 -var steps 200 -in " +
           launch_file("liquid.lmp"));
    const Json imbalance = box.report("p")["imbalance"];
    EXPECT_EQ(imbalance["slowest"], 0);
    EXPECT_THAT(imbalance["function"].get<std::string>(), testing::StartsWith(kPairForces));
    const Json& seconds = imbalance["function_seconds"];
    // Two cores can differ in speed, so the truth is LAMMPS's own timer. Chance moves the ratio by about 6%.
    const double timed = std::stod(box.output_of("awk -F'|' '/^Pair / { print $4 / $2 }' log"));
    EXPECT_NEAR(seconds["max"].get<double>() / seconds["min"].get<double>(), timed, 0.27 * timed);
    const Json wait = longest_wait();
    EXPECT_THAT(wait["name"].get<std::string>(), testing::AnyOf("MPI_Send", "MPI_Wait", "MPI_Sendrecv"));
    EXPECT_THAT(wait["caller"].get<std::string>(), testing::StartsWith("LAMMPS_NS::CommBrick::"));
}

}  // namespace
}  // namespace strobo::test

// Real launchers' steps. tests/unit/reports/steps_test.cpp has the figures.

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

using testing::ElementsAre;

class Steps : public LocalJobs {
protected:
    [[nodiscard]] std::vector<Json> column(const std::string& arguments, const char* key) const {
        const Json report = box.report(arguments);
        std::vector<Json> cells;
        for (const Json& row : report["rows"]) cells.push_back(row[key]);
        return cells;
    }

    /// Three launches, of which two are alike. The ranks of the last have children, and one of them is not profiled.
    void write_script(const std::string& launcher, const std::string& between_programs = ":") const {
        box.write("script", fmt::format(R"(set -e
            {0} -n 2 burn 0.01
            {0} -n 2 burn 0.01
            {0} -n 1 sh -c 'burn 0.01; burn 0.01' {1} -n 1 ./static)",
                                        launcher, between_programs));
        box.output_of("echo 'int main(void) { return 0; }' | cc -static -x c - -o static");
    }

    void expect_three_steps() const {
        EXPECT_THAT(column("p --by step", "ranks"), ElementsAre(2, 2, 1));
        EXPECT_THAT(column("p --by step", "job_size"), ElementsAre(2, 2, 2));
        EXPECT_THAT(column("p --by rank", "step"), ElementsAre(0, 0, 1, 1, 2));
        EXPECT_EQ(box.report("p --step 1")["run"]["missing_ranks"], Json::array());
        EXPECT_EQ(box.report("p --step 2")["run"]["missing_ranks"], Json::array({1}));
        EXPECT_THAT(box.output_of("strobo report p"), HasSubstr("rank 1 of step 2 left no profile"));
    }

    /// The manager and the workers meet over TCP.
    Outcome spawn(const std::string& command) const {
        return launch(
            fmt::format("test -e app || mpicc.openmpi {} {} -o app\n", compile_options(), launch_file("spawning.c")) +
            "OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo " + command);
    }
};

TEST_F(Steps, OfOpenMpi4AreKeptApartInAnArchiveAndInEveryOutputToo) {
    write_script("mpirun.openmpi");
    launch("strobo run -o p sh script");
    expect_three_steps();
    const std::string listed = box.output_of("strobo report p --by step --format csv");
    EXPECT_EQ(box.output_of("strobo pack p -o p.strobo >&2; strobo report p.strobo --by step --format csv"), listed);
    EXPECT_THAT(box.output_of("strobo report p --step 1 --format speedscope"),
                testing::AllOf(HasSubstr("rank 1 of step 1"), Not(HasSubstr("of step 0"))));
    EXPECT_EQ(Json::parse(box.output_of("strobo diff p p.strobo --step 0 --format json"))["before"]["ranks"], 2);
    const Outcome refused = box.run("strobo report p --step 3");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr("no step '3'. It has steps 0 to 2"));
}

TEST_F(Steps, OfOpenMpi5AreKeptApart) {
    if (const std::string reason = why_no_open_mpi_5(); !reason.empty()) GTEST_SKIP() << reason;
    write_script("mpirun");
    with_open_mpi_5("strobo run -o p sh script");
    expect_three_steps();
}

TEST_F(Steps, OfHydraAreKeptApartThoughTheyUseOnePort) {
    // Sites with a firewall fix the range, and every launch then takes its first free port.
    write_script("MPIEXEC_PORT_RANGE=21900:21999 mpirun.mpich -localhost 127.0.0.1");
    launch("strobo run -o p sh script");
    expect_three_steps();
}

TEST_F(Steps, OfSlurmAreKeptApartAndAHeterogeneousOneIsOne) {
    if (geteuid() != 0) GTEST_SKIP() << "Slurm's daemons need root";
    write_script("srun -N 1", ": -N 1");
    in_slurm(R"(salloc -N 2 -n 4 strobo run -o p sh script
        srun -n 1 strobo run -o one burn 0.01 : -n 2 strobo run -o one burn 0.01)");
    expect_three_steps();
    EXPECT_THAT(column("one --by step", "ranks"), ElementsAre(3));
    EXPECT_EQ(box.report("one")["run"]["other_runs"], Json::array());
}

TEST_F(Steps, SpawnedWorkersAreAStepOfTheirOwnOrAreSaidToBeMissing) {
    spawn("strobo run -o p mpirun.openmpi -n 1 ./app");
    EXPECT_THAT(column("p --by step", "ranks"), ElementsAre(1, 2));
    EXPECT_THAT(column("p --by step", "spawned"), ElementsAre(false, true));
    EXPECT_THAT(box.output_of("strobo report p --by step"), Not(HasSubstr("left no profile")));

    spawn("mpirun.openmpi -n 1 strobo run -o inside ./app");
    EXPECT_THAT(box.report("inside")["warnings"].dump(), HasSubstr("MPI_Comm_spawn started left no profile"));

    spawn("strobo run -o alone ./app");
    EXPECT_THAT(column("alone --by step", "name"), ElementsAre("0", "[no step]"));
    EXPECT_EQ(box.report("alone")["totals"]["processes"], 3);
}

}  // namespace
}  // namespace strobo::test

// Wrappers, helper threads and neighbours on a CPU, which must not be taken for the job's work.

#include "tests/end_to_end/findings/waited_for.h"

namespace strobo::test {
namespace {

using testing::ContainsRegex;

TEST_F(WaitedForAlone, AWrapperThatLogsThroughAPipeChangesNoFinding) {
    box.write("logged", "\"$@\" 2>&1 | tee log.$OMPI_COMM_WORLD_RANK\n");
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 bash logged ./job one"),
                testing::AllOf(HasSubstr("the ranks wait for rank 1"), Not(HasSubstr("[pipes]"))));
    const Json report = box.report("p");
    EXPECT_GT(report["totals"]["helper_sleep_seconds"], 4);
    EXPECT_LT(report["totals"]["activity"]["io"], 0.2);
}

TEST_F(WaitedForAlone, AWrappersStagingAndItsMonitorChangeNoFinding) {
    box.write("staged", "sleep 99 & workload seconds=1.2 >/dev/null; \"$@\"; kill $!\n");
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 bash staged ./job polls"),
                testing::AllOf(ContainsRegex("imbalance, .* wait for rank 0, .* in solve"), Not(HasSubstr("Where"))));
    EXPECT_LT(box.report("p")["totals"]["efficiency"]["load_balance"], 0.75);
}

TEST_F(WaitedForAlone, AManagerThatWaitsForItsOwnThreadIsNotBusy) {
    constexpr char kManager[] = R"(#include <mpi.h>
static void* poll_for_result(void* unused) {
    for (int found = 0; !found; usleep(2000)) MPI_Iprobe(1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}
int main(void) {
    int level = 0, rank = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) join_thread(start_thread(poll_for_result, NULL));
    else solve(0.8), MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Finalize();
})";
    profile("mpicc.openmpi", kManager, "mpirun.openmpi -n 2 ./job");
    const Json report = box.report("p");
    EXPECT_LT(report["totals"]["efficiency"]["load_balance"], 0.7);
    EXPECT_EQ(box.report("p --clock wall")["imbalance"]["slowest"], 1);
}

TEST_F(WaitedForAlone, ThreadsThatTakeTurnsAreNotSaidToShareTheirCpu) {
    constexpr char kInTurn[] = R"(static void* work(void* unused) { return solve(0.5), unused; }
int main(void) {
    solve(0.08);
    join_thread(start_thread(work, NULL));
})";
    const std::string pinned = fmt::format("taskset -c {} ", sched_getcpu());
    box.write("job.c", std::string("#include \"common.h\"\nDEFINE_BURNER(solve)\n") + kInTurn);
    box.output_of(
        fmt::format("cc {0} job.c -o job; {1} timeout 20 sh -c 'while :; do :; done' >&- 2>&- & "
                    "{1} strobo run -o p -- ./job; kill $!",
                    compile_options(), pinned));
    EXPECT_THAT(box.output_of("COLUMNS=300 strobo report p"), HasSubstr("while something else used CPU"));
}

TEST_F(WaitedForAlone, AThreadThatListensForMessagesLowersNoEfficiency) {
    constexpr char kListeningRanks[] = R"(#include <mpi.h>
static void* listen_for_stop(void* unused) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}
int main(void) {
    int level = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    const pthread_t listener = start_thread(listen_for_stop, NULL);
    solve(0.5);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    join_thread(listener);
    MPI_Finalize();
})";
    profile("mpicc.openmpi", kListeningRanks, "mpirun.openmpi -n 2 ./job");
    const Json report = box.report("p");
    EXPECT_GT(report["totals"]["efficiency"]["parallel"], 0.45 / report["run"]["seconds"].get<double>());
}

TEST_F(WaitedForAlone, UnevenTeamsOfRanksThatFillTheirCpuLoseNothing) {
    constexpr char kHybrid[] = R"(#include <mpi.h>
#include <omp.h>
int main(void) {
    MPI_Init(NULL, NULL);
#pragma omp parallel num_threads(2)
    solve(omp_get_thread_num() == 0 ? 0.8 : 0.1);
    MPI_Finalize();
})";
    const std::string two_cpus =
        box.output_of("python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=\",\", end=\"\")'");
    profile("mpicc.openmpi -fopenmp", kHybrid,
            "env OMP_WAIT_POLICY=passive taskset -c " + two_cpus + " mpirun.openmpi -n 2 ./job");
    const Json report = box.report("p");
    for (const Json& finding : report["findings"]) {
        if (finding["cause"] != "imbalance") continue;
        EXPECT_LT(finding["seconds"], report["run"]["seconds"].get<double>() - 0.85);
    }
    EXPECT_GT(report["totals"]["cpu_seconds"], 1.7);
}

TEST_F(WaitedForAlone, BalancingSavesNoMoreThanTheCpusAllow) {
    constexpr char kUnevenTeam[] = R"(#include <omp.h>
int main(void) {
#pragma omp parallel num_threads(2)
    solve(omp_get_thread_num() == 0 ? 0.7 : 0.1);
})";
    const std::string on_one_cpu = fmt::format("env OMP_WAIT_POLICY=passive taskset -c {} ./job", sched_getcpu());
    const std::string text = profile("cc -fopenmp", kUnevenTeam, on_one_cpu);
    const Json report = box.report("p");
    const Json &ideal = report["imbalance"]["seconds_to_save"],
               &most = report["imbalance"]["seconds_to_save_on_their_cpus"];
    EXPECT_NEAR(ideal, 0.3, 0.06);
    // Other programs on that CPU leave room for a saving.
    EXPECT_LT(most.is_null() ? ideal : most, report["run"]["seconds"].get<double>() - 0.8 + 0.08);
    EXPECT_EQ(count_of(text, "with a free CPU for each thread, but at most"), most.is_null() ? 0 : 1);
}

}  // namespace
}  // namespace strobo::test

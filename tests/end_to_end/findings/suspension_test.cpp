// Jobs that are stopped for a while, as by Ctrl-Z or a scheduler.

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

/// Between two even phases, the first rank or thread waits for the second. That one meanwhile has the job suspended,
/// or with an argument blocks in a call that strobo doesn't time.
constexpr char kInterruptedJob[] = R"(#include "common.h"
#include <sys/syscall.h>
#ifdef _OPENMP
#include <omp.h>
#define BARRIER _Pragma("omp barrier")
#else
#include <mpi.h>
#define BARRIER MPI_Barrier(MPI_COMM_WORLD);
#endif
static void work(int who, int blocks) {
    hot_spot(0.2);
    if (who == 1) {
        hot_spot(0.02);
        if (blocks) syscall(SYS_nanosleep, &(struct timespec){1, 0}, NULL);
        else for (close(creat("ready", 0600)); access("resumed", F_OK) != 0;) hot_spot(0);
    }
    BARRIER
    hot_spot(0.2);
}
int main(int argc, char** argv) {
    dprintf(open("pids", O_WRONLY | O_CREAT | O_APPEND, 0600), "%d\n", getpid());
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    work(omp_get_thread_num(), argc > 1);
#else
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(rank, argc > 1);
    MPI_Finalize();
#endif
})";

class SuspensionAlone : public LocalJobs {
protected:
    void build(const std::string& compiler) const {
        box.write("job.c", kInterruptedJob);
        box.output_of(fmt::format("{} {} job.c -o job", compiler, compile_options()));
    }

    void run_suspended(const std::string& launcher) const {
        launch("rm -f pids ready resumed; " + launcher + R"( strobo run -o p -- ./job &
            until [[ -e ready ]]; do sleep 0.01; done
            kill -STOP $(<pids); sleep 2; touch resumed; kill -CONT $(<pids); wait $!)");
    }

    void expect_no_blame(const std::string& launcher) const {
        run_suspended(launcher);
        const Json report = box.report("p");
        EXPECT_EQ(report["wall_imbalance"], nullptr) << launcher;
        EXPECT_THAT(report["findings"].dump(), Not(testing::ContainsRegex("\"(imbalance|communication)\"")));
        EXPECT_GT(report["totals"]["efficiency"]["load_balance_interval"][1], 0.75) << launcher;
        EXPECT_GT(report["totals"]["efficiency"]["communication_interval"][1], 0.5) << launcher;
        EXPECT_THAT(box.output_of("strobo report p"),
                    testing::ContainsRegex("may have been suspended for (1\\.9|2\\.)"))
            << launcher;
    }
};

TEST_F(SuspensionAlone, IsNotBlamedOnAThread) {
    build("cc -fopenmp");
    expect_no_blame("OMP_WAIT_POLICY=passive");
}

TEST_F(SuspensionAlone, IsNotBlamedOnARank) {
    build("mpicc.openmpi");
    expect_no_blame("OMPI_MCA_mpi_yield_when_idle=1 mpirun.openmpi -n 2");
}

TEST_F(SuspensionAlone, DoesNotMakeARankThatPollsSeemBusy) {
    box.write("job.c", R"(#include "common.h"
#include <mpi.h>
int main(void) {
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    dprintf(open("pids", O_WRONLY | O_CREAT | O_APPEND, 0600), "%d\n", getpid());
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        hot_spot(0.5);
        for (close(creat("ready", 0600)); access("resumed", F_OK) != 0;) hot_spot(0);
    }
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int done = 0; !done; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE)) usleep(1000);
    MPI_Finalize();
})");
    box.output_of(fmt::format("mpicc.openmpi {} job.c -o job", compile_options()));
    run_suspended("mpirun.openmpi -n 2");
    EXPECT_LT(box.report("p")["totals"]["efficiency"]["load_balance_interval"][0], 0.7);
}

TEST_F(SuspensionAlone, IsNotSuspectedWhileAnotherRankSpins) {
    build("mpicc.openmpi");
    launch("mpirun.openmpi -n 2 strobo run -o p -- ./job blocks");
    EXPECT_NEAR(box.report("p")["wall_imbalance"]["seconds_to_save"], 0.5, 0.2);
    EXPECT_THAT(box.output_of("strobo report p"), Not(HasSubstr("suspended")));
}

}  // namespace
}  // namespace strobo::test

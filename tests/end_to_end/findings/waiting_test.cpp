// What findings say that the others were waiting for.

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

using testing::ContainsRegex;
using testing::Not;

class WaitedForAlone : public testing::Test {
protected:
    /// The report's text, on long lines.
    std::string profile(const std::string& compiler, const std::string& source, const std::string& command) {
        box.write("job.c", "#include \"common.h\"\nDEFINE_BURNER(solve)\n" + source);
        box.output_of(fmt::format("{}{} {} job.c -o job && {{ strobo run -o p -- {}; true; }}", kLoopback, compiler,
                                  compile_options(), command));
        return box.output_of("COLUMNS=300 strobo report p");
    }

    Sandbox box;
};

constexpr char kTwoRanks[] = R"(#include <mpi.h>
int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    solve(0.2);
    const char* how = argc > 1 ? argv[1] : "";
    if (!strcmp(how, "all") || (rank == 1 && !strcmp(how, "one"))) usleep(1000000);
    for (int step = 0; step < 8 && !strcmp(how, "turns"); step++) {
        if (step % 2 == rank) usleep(200000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0 && !strcmp(how, "polls")) solve(0.8);
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int done = 0; !done; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE))
        if (!strcmp(how, "polls")) usleep(1000);
    MPI_Finalize();
})";

TEST_F(WaitedForAlone, ARankThatSleepsIsNotSaidToWork) {
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job one"),
                ContainsRegex("the ranks wait for rank 1, which sleeps for [01]\\.[0-9]+ s in main"));
}

TEST_F(WaitedForAlone, RanksThatSleepTogetherOrInTurnAreSaidTo) {
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job all"), HasSubstr("asleep in usleep"));
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job turns"),
                testing::AllOf(HasSubstr("whichever sleeps in main"), Not(HasSubstr("communication,"))));
}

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
    EXPECT_EQ(count_of(text, "with a CPU for each thread, but at most"), most.is_null() ? 0 : 1);
}

TEST_F(WaitedForAlone, ARankThatNapsAsItPollsIsWaiting) {
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job polls"),
                ContainsRegex("imbalance, .* wait for rank 0, .* in solve"));
    EXPECT_LT(box.report("p")["totals"]["efficiency"]["load_balance"], 0.75);
}

TEST_F(WaitedForAlone, AScriptsOtherStepsUseItsAllocation) {
    const std::string burn = "python3 -c 'import time\nwhile time.process_time() < 2: pass'";
    box.write("job.sh", fmt::format("{0} & {0}; wait; mpirun.mpich -launcher fork -rmk user -n 1 ./job", burn));
    EXPECT_THAT(profile("export SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=2; mpicc.mpich", kTwoRanks, "sh job.sh"),
                testing::AllOf(HasSubstr("1 rank"), Not(HasSubstr("idle-cpus"))));
}

TEST_F(WaitedForAlone, AScriptsOwnStepIsSerial) {
    box.write("job.sh", "python3 -c 'import time\nwhile time.process_time() < 1: pass'; mpirun.openmpi -n 2 ./job");
    EXPECT_THAT(
        profile("mpicc.openmpi", kTwoRanks, "sh job.sh"),
        ContainsRegex("serial, .* works for [01]\\.[0-9]+ s outside its launches of 2 ranks, above all in pyth"));
    EXPECT_THAT(box.output_of("strobo report p --step 0"), Not(HasSubstr("outside its launches")));
}

TEST_F(WaitedForAlone, ThreadsThatPassMessagesAreComparedAsRanks) {
    const std::string job = R"(#include <pthread.h>
static volatile int done;
OWN_FRAME void tMPI_Event_wait(void) { while (!done) {} }
DEFINE_BURNER(mesh)
static void* second(void* unused) { mesh(0.1); tMPI_Event_wait(); return unused; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, second, 0);
    solve(1.1), done = 1;
    pthread_join(thread, 0);
})";
    EXPECT_THAT(profile("cc", job, "./job"), ContainsRegex("imbalance, .* the main thread, .* extra is in solve"));
}

TEST_F(WaitedForAlone, AMainThreadThatTakesTheLargerPartIsImbalance) {
    const std::string job = R"(#include <pthread.h>
static void* second(void* unused) { solve(0.3); return unused; }
int main(void) { pthread_t thread; pthread_create(&thread, 0, second, 0); solve(1.2); pthread_join(thread, 0); })";
    EXPECT_THAT(profile("cc", job, "./job"), ContainsRegex("imbalance, .* the main thread, .* extra is in solve"));
}

TEST_F(WaitedForAlone, WritersOfOneLockRunOneAtATime) {
    const std::string job = R"(#include <pthread.h>
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static void* update(void* unused) {
    for (int i = 0; i < 10; i++) pthread_rwlock_wrlock(&lock), solve(0.05), pthread_rwlock_unlock(&lock), usleep(1000);
    return unused;
}
int main(void) { pthread_t thread; pthread_create(&thread, 0, update, 0); update(0); pthread_join(thread, 0); })";
    EXPECT_THAT(profile("cc", job, "./job"), ContainsRegex("2 threads run one at a time, .* from update"));
}

TEST_F(WaitedForAlone, ASingleSectionOfLlvmsRuntimeIsSerial) {
    const std::string job = shell_word(source_dir() / "tests/gallery/serial_single.c");
    box.output_of(
        fmt::format("clang -fopenmp {} {} -o job && OMP_NUM_THREADS=2 OMP_PROC_BIND=true strobo run -o p -- ./job",
                    compile_options(), job));
    EXPECT_THAT(box.output_of("COLUMNS=300 strobo report p"), ContainsRegex("in omp single .* in update_mesh"));
}

TEST_F(WaitedForAlone, ASingleSectionDoesNotScale) {
    const std::string job = shell_word(source_dir() / "tests/gallery/serial_single.c");
    box.output_of(
        fmt::format("cc -fopenmp {} {} -o job && for n in 1 2; do OMP_NUM_THREADS=$n OMP_PROC_BIND=true "
                    "strobo run -o p$n -- ./job; done",
                    compile_options(), job));
    EXPECT_THAT(box.output_of("strobo scaling p1 p2"), HasSubstr("update_mesh runs on one thread alone"));
}

TEST_F(WaitedForAlone, ADeadlockThatTimeoutKillsIsStuck) {
    const std::string job = "#include <semaphore.h>\nsem_t never;\nint main(void) { sem_wait(&never); }";
    EXPECT_THAT(profile("cc", job, "timeout -s KILL 1 ./job"), HasSubstr("stuck: "));
}

TEST_F(WaitedForAlone, APollingJobThatTimeoutEndsHasItsPlace) {
    EXPECT_THAT(profile("cc", "int main(void) { for (;;) usleep(20000); }", "timeout 1 ./job"), HasSubstr("Where"));
}

TEST_F(WaitedForAlone, TheLaunchersLibrariesAreNotTheUsers) {
    const std::string job = R"(#include <mpi.h>
int main(int argc, char** argv) { MPI_Init(&argc, &argv); MPI_Recv(0, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); })";
    EXPECT_THAT(profile("mpicc.openmpi", job, "timeout 2 mpirun.openmpi -n 2 ./job"),
                testing::AllOf(HasSubstr("in MPI_Recv"), Not(HasSubstr("from libevent"))));
}

TEST_F(WaitedForAlone, ARankThatKeepsReceivingIsNotSaidToBeInOneCall) {
    const std::string job = R"(#include <mpi.h>
int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv), MPI_Comm_rank(MPI_COMM_WORLD, &rank), alarm(2);
    while (rank == 0) usleep(900000), MPI_Send(0, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    for (;;) MPI_Recv(0, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
})";
    EXPECT_THAT(profile("mpicc.openmpi", job, "mpirun.openmpi -n 2 ./job"),
                ContainsRegex("Rank 1 (was last seen|has waited [^\n]* in one call or many)"));
}

TEST_F(WaitedForAlone, AWriterWhoseReaderHasLeftWasNotKilledForItsMemory) {
    const std::string job = R"(#include <pthread.h>
static void* grows(void* unused) { for (;;) { volatile char* block = malloc(1 << 20); for (int i = 0; i < 1 << 20; i += 4096) block[i] = 1; solve(0.005); } return unused; }
int main(void) { pthread_t thread; pthread_create(&thread, 0, grows, 0); sleep(1); return write(1, "x", 1) < 0; })";
    EXPECT_THAT(profile("cc", job, "env --default-signal=PIPE sh -c './job | true'"),
                testing::AllOf(HasSubstr("not seen to exit"), Not(HasSubstr("memory:"))));
}

TEST_F(WaitedForAlone, AHangInLlvmsRuntimeCountsFromBeforeItsSpin) {
    const std::string job = R"(int main(void) {
    alarm(2);
#pragma omp parallel num_threads(2)
#pragma omp master
    for (;;) sleep(9);
})";
    profile("clang -fopenmp", job, "env KMP_BLOCKTIME=400 ./job");
    const Json places = box.report("p")["last_places"];
    ASSERT_EQ(places.size(), 2U);
    for (const Json& place : places) EXPECT_LT(place["since"], 0.3) << place;
}

TEST_F(WaitedForAlone, AFutexWithATimeLimitIsNoHang) {
    const std::string job = R"(#include <linux/futex.h>
#include <sys/syscall.h>
int main(void) {
    static int word;
    solve(0.1), alarm(1);
    syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){9, 0});
})";
    EXPECT_THAT(profile("cc", job, "./job"),
                testing::AllOf(HasSubstr("has waited in syscall"), Not(HasSubstr("stuck"))));
}

}  // namespace
}  // namespace strobo::test

// What findings say that the others were waiting for.

#include "tests/end_to_end/findings/waited_for.h"

namespace strobo::test {
namespace {

using testing::ContainsRegex;
using testing::Not;

TEST_F(WaitedForAlone, ARankThatSleepsIsNotSaidToWork) {
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job one"),
                ContainsRegex("the ranks wait for rank 1, which sleeps for [01]\\.[0-9]+ s in main"));
}

TEST_F(WaitedForAlone, RanksThatSleepTogetherOrInTurnAreSaidTo) {
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job all"), HasSubstr("asleep in usleep"));
    const std::string text = profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job turns");
    EXPECT_THAT(text, Not(HasSubstr("communication,")));
    // Ranks also take turns at waiting when they lose their CPUs, so strobo then can't tell.
    if (had_neighbours && text.find("on shared CPUs") != std::string::npos) return;
    EXPECT_THAT(text, HasSubstr("whichever sleeps in main"));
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

TEST_F(WaitedForAlone, BriefProcessesUseTheirAllocationAsTheyStart) {
    const std::string text = profile("export SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=2; cc", "int main(void) {}",
                                     "sh -c 'seq 1500 | xargs -P2 -n1 ./job'");
    // On a busy machine they get no more than one core.
    const Json report = box.report("p");
    const double cores = report["totals"]["cpu_seconds"].get<double>() / report["run"]["seconds"].get<double>();
    EXPECT_TRUE(cores < 1.5 || text.find("idle-cpus") == std::string::npos) << text;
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
    EXPECT_THAT(profile("cc", job, "sh -c './job; ./job'"),
                ContainsRegex("2 threads run one at a time, .* from update.* 1 other launch"));
}

TEST_F(WaitedForAlone, WrappersDoNotHideASleepButAChildAtWorkExplainsIt) {
    EXPECT_THAT(profile("cc", "int main(void) { usleep(600000); }", "env timeout 60 ./job"),
                HasSubstr("asleep in usleep"));
    const std::string polls = R"(int main(void) {
    if (fork() == 0) return solve(0.6) < 0;
    while (waitpid(-1, 0, WNOHANG) == 0) usleep(10000);
})";
    EXPECT_THAT(profile("cc", polls, "./job"), Not(HasSubstr("asleep in usleep")));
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

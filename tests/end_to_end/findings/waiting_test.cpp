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
        box.write("job.c", "#include \"common.h\"\nDEFINE_BURNER(solve)\nDEFINE_BURNER(set_up)\n" + source);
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
    if (rank == 1 && argc > 1) usleep(1000000);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
})";

TEST_F(WaitedForAlone, ARankThatSleepsIsNotSaidToWork) {
    EXPECT_THAT(profile("mpicc.openmpi", kTwoRanks, "mpirun.openmpi -n 2 ./job sleeps"),
                ContainsRegex("the ranks wait for rank 1, which sleeps for [01]\\.[0-9]+ s in main"));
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
OWN_FRAME void tMPI_Event_wait(double until) { while (!done && cpu_now() < until) for (volatile int i = 0; i < 99999; i++) {} }
static void* second(void* unused) { solve(0.1); tMPI_Event_wait(99); return unused; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, second, 0);
    tMPI_Event_wait(0.05), solve(0.1), set_up(1), done = 1;
    pthread_join(thread, 0);
})";
    EXPECT_THAT(profile("cc", job, "./job"),
                ContainsRegex("serial, .* the main thread runs alone .* above all in set_up"));
}

TEST_F(WaitedForAlone, ASingleSectionOfLlvmsRuntimeIsSerial) {
    const std::string job = shell_word(source_dir() / "tests/gallery/serial_single.c");
    box.output_of(
        fmt::format("clang -fopenmp {} {} -o job && OMP_NUM_THREADS=2 OMP_PROC_BIND=true strobo run -o p -- ./job",
                    compile_options(), job));
    EXPECT_THAT(box.output_of("COLUMNS=300 strobo report p"), ContainsRegex("in omp single .* in update_mesh"));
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

// Jobs that only seem to hang, or that hang where nothing is timed, and reports that go to a log.

#include <sched.h>

#include <sstream>

#include "offline/table/text.h"
#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {
namespace {

TEST(Progress, RanksThatKeepReducingLargeArraysAreNotStuck) {
    const Sandbox box;
    box.write("job.c", R"(#include <mpi.h>
#include <unistd.h>
double in[1 << 20], out[1 << 20];
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    alarm(2);
    for (;;) MPI_Allreduce(in, out, 1 << 20, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
})");
    box.output_of(kLoopback + std::string("mpicc.openmpi -O2 job.c -o job && "
                                          "{ strobo run -o p -- mpirun.openmpi -n 2 ./job; true; }"));
    EXPECT_THAT(box.output_of("strobo report p"),
                testing::AllOf(HasSubstr("in MPI_Allreduce"), testing::Not(HasSubstr("stuck"))));
}

TEST(Progress, RanksThatKeepExchangingSmallMessagesAreNotStuck) {
    const Sandbox box;
    box.write("job.c", R"(#include <mpi.h>
#include <unistd.h>
int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    alarm(2);
    for (;;) MPI_Barrier(MPI_COMM_WORLD);
})");
    const std::string on_one_cpu = fmt::format("taskset -c {}", sched_getcpu());
    for (const auto& [mpi, binding] : {std::pair{"openmpi", ""}, {"mpich", ""}, {"mpich", on_one_cpu.c_str()}}) {
        box.output_of(kLoopback + fmt::format("mpicc.{0} -O2 job.c -o job && rm -rf p && "
                                              "{{ mpirun.{0} -n 2 {1} strobo run -o p -- ./job; true; }}",
                                              mpi, binding));
        EXPECT_THAT(box.output_of("strobo report p"),
                    testing::AllOf(HasSubstr("in MPI_Barrier"), testing::Not(HasSubstr("stuck"))));
    }
}

TEST(Progress, AProcessThatIsBlockedInAnUntimedCallIsSaidToBeRunning) {
    const Sandbox box;
    EXPECT_THAT(box.output_of("mkfifo pipe; strobo run -o p -- cat pipe & "
                              "for try in {1..100}; do sleep 0.3; strobo report p 2>&1 | grep wchan && break; done; "
                              ": >pipe; wait"),
                HasSubstr("is still running after"));
    EXPECT_THAT(box.output_of("strobo report p"), testing::Not(HasSubstr("wchan")));
}

TEST(LoggedReport, KeepsWithin100ColumnsAndBreaksNoName) {
    const Sandbox box;
    const std::string word(150, 'w');
    box.output_of("strobo run -o p -- true " + word + " $(seq 100)");
    const std::string text = box.output_of("unset COLUMNS; strobo report p");
    EXPECT_THAT(text, testing::AllOf(HasSubstr(word), HasSubstr(" 100\n")));
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
        EXPECT_TRUE(line.ends_with(word) || table::display_width(line) <= 100) << line;
}

TEST(Formatting, InMemoryIsCodeOfTheKindIoButNoActivityOfThatName) {
    const Sandbox box;
    const std::string gallery = shell_word(source_dir() / "tests/gallery");
    for (const char* job : {"healthy_text.c", "healthy_labels.f90", "healthy_keys.cpp"}) {
        box.output_of(fmt::format("{0}/profile {0}/{1} p", gallery, job));
        EXPECT_GT(self_seconds(box.report("p --by kind"), "io"), 0.4) << job;
        EXPECT_LT(box.report("p")["totals"]["activity"]["io"], 0.05) << job;
    }
    box.output_of(fmt::format("{0}/profile {0}/io_formatted.f90 p", gallery));
    const Json activity = box.report("p")["totals"]["activity"];
    EXPECT_GT(activity["io"], activity["compute"]);
}

TEST(Timers, ThatAreReadAreNoIo) {
    const Sandbox box;
    box.write("job.c", R"(#include <sys/timerfd.h>
#include <unistd.h>
int main(void) {
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(timer, 0, &(struct itimerspec){{0, 50000000}, {0, 50000000}}, 0);
    for (long round = 0, expiries; round < 10; round++) if (read(timer, &expiries, 8) != 8) return 1;
})");
    box.output_of("cc -O1 job.c -o job && strobo run -o p -- ./job");
    EXPECT_THAT(box.output_of("strobo report p"), testing::Not(HasSubstr("io, could save")));
}

TEST(IoFinding, GivesTheCountsOfAllCallersOfTheFile) {
    const Sandbox box;
    box.write("job.c", R"(#include <fcntl.h>
#include <time.h>
#include <unistd.h>
__attribute__((noinline)) void logs(int file) { while (clock() < CLOCKS_PER_SEC / 2) for (int i = 0; i < 999; i++) pwrite(file, "entry", 5, 0); }
__attribute__((noinline)) void commits(int file) { for (int i = 0; i < 7; i++) fsync(file); }
int main(void) { const int file = creat("log", 0600); commits(file); logs(file); })");
    box.output_of("cc -w -O1 job.c -o job && strobo run -o p -- ./job");
    EXPECT_THAT(box.output_of("COLUMNS=300 strobo report p"),
                testing::ContainsRegex("io, could save.* logs.* 7 syncs"));
}

TEST(ThreadMpi, IsWaitingAndNotTheProgramsOwnWork) {
    const Sandbox box;
    box.write("job.c", R"(#include <time.h>
__attribute__((noinline)) void tMPI_Event_wait(void) { while (clock() < CLOCKS_PER_SEC / 2) {} }
int main(void) { tMPI_Event_wait(); })");
    box.output_of("cc -O1 job.c -o job && strobo run -o p -- ./job");
    EXPECT_GT(box.report("p")["totals"]["activity"]["mpi"], 0.25);
}

}  // namespace
}  // namespace strobo::test

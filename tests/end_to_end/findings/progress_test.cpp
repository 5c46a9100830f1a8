// Jobs that only seem to hang, or that hang where nothing is timed, and reports that go to a log.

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
    box.output_of(fmt::format("{0}/profile {0}/healthy_text.c p", shell_word(source_dir() / "tests/gallery")));
    EXPECT_GT(self_seconds(box.report("p --by kind"), "io"), 0.4);
    EXPECT_LT(box.report("p")["totals"]["activity"]["io"], 0.05);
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

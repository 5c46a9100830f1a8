#pragma once
// Small jobs in which some wait for others.

#include "tests/end_to_end/launch/local_jobs.h"

namespace strobo::test {

class WaitedForAlone : public testing::Test {
protected:
    /// The report's text, on long lines.
    std::string profile(const std::string& compiler, const std::string& source, const std::string& command) {
        box.write("job.c", "#include \"common.h\"\nDEFINE_BURNER(solve)\n" + source);
        const Outcome outcome = box.run(fmt::format("{}{} {} job.c -o job && {{ strobo run -o p -- {}; true; }}",
                                                    kLoopback, compiler, compile_options(), command));
        EXPECT_EQ(outcome.status, 0) << outcome;
        had_neighbours = outcome.had_neighbours();
        return box.output_of("COLUMNS=300 strobo report p");
    }

    Sandbox box;
    bool had_neighbours = false;  ///< In the last profile.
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

}  // namespace strobo::test

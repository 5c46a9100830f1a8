// Scripts whose ranks or threads run side by side.

#include "tests/end_to_end/launch/local_jobs.h"
#include "tests/end_to_end/python/scripts.h"

namespace strobo::test {
namespace {

TEST(PythonRanksAlone, HaveTheirOwnTimesAndTheSlowOnesLineIsNamed) {
    const Sandbox box;
    const auto truths = nlohmann::json::parse(
        box.output_of(kLoopback + fmt::format("OPENBLAS_NUM_THREADS=1 mpirun.openmpi -n 2 strobo run -o p -- {} {} 15",
                                              kDebianPython, script("science.py"))));
    for (const int rank : {0, 1}) {
        const auto report = box.report(fmt::format("p --own --clock cpu --rank {}", rank));
        for (const auto& [phase, truth] : truths[rank].items()) {
            const auto row = row_named(report, phase);
            const double width = row["total_interval"][1].get<double>() - row["total_interval"][0].get<double>();
            // That is 4.7 standard deviations.
            EXPECT_NEAR(row["total_seconds"], truth, 1.2 * width) << phase << " of rank " << rank;
        }
    }
    EXPECT_THAT(box.output_of("COLUMNS=300 strobo report p"),
                testing::ContainsRegex("imbalance, .*wait for rank 1, .*rank_cells \\(science.py:18\\)"));
    EXPECT_THAT(box.output_of("COLUMNS=300 strobo report p --by mpi-call"),
                testing::AllOf(testing::ContainsRegex("MPI_Init_thread +<module>"),
                               testing::ContainsRegex("MPI_Barrier +<module>")));
}

TEST(PythonThreadsAlone, ThatAreUnevenInACompiledKernelGetNumbasAdvice) {
    const Sandbox box;
    box.write("job.py", fmt::format("import ctypes, threading\nrun = ctypes.CDLL({}).run_kernel\nrun(1)\n"
                                    "threads = [threading.Thread(target=run, args=(ctypes.c_long(rounds * 10**8),))"
                                    " for rounds in (4, 32)]\n"
                                    "for thread in threads: thread.start()\nfor thread in threads: thread.join()\n",
                                    nlohmann::json((build_dir() / "tests/bin/kernel_maker.so").string()).dump()));
    EXPECT_THAT(box.output_of("strobo run -o p -- " + kDebianPython + " job.py && COLUMNS=300 strobo report p"),
                HasSubstr("numba.set_parallel_chunksize"));
}

}  // namespace
}  // namespace strobo::test

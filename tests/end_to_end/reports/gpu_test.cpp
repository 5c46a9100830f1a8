#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

struct GpuRuntime {
    std::string library, symbol, call;
};

class StandInGpu : public testing::TestWithParam<GpuRuntime> {};

TEST_P(StandInGpu, SpinningAndSleepingInACallAreBothChargedToIt) {
    const auto& [library, symbol, call] = GetParam();
    const Sandbox box;
    box.output_of(
        fmt::format("set -e; export CPATH={0}; gcc -O2 -s -shared -fPIC -DWAIT={2} {0}/reports/gpu_runtime.c -o {1}; "
                    "gcc -O2 -DWAIT={2} {0}/reports/gpu_client.c $PWD/{1} -o app; strobo run -r 250 -o p -- ./app",
                    shell_word(source_dir() / "tests/programs"), library, symbol));
    const auto activities = box.report("p --by activity");
    const auto waiting = row_named(activities, "gpu-wait");
    const double asleep = waiting.at("off_cpu_seconds");
    EXPECT_GT(asleep, 0.19);
    // The runtime's own thread is not waiting for anything.
    EXPECT_NEAR(waiting.at("self_seconds").get<double>() - asleep, 0.2, 0.05);
    EXPECT_NEAR(self_seconds(box.report("p"), call), 0.2, 0.05);
    EXPECT_EQ(row_named(box.report("p --callers " + call), "await_device").at("relation"), "caller");
    EXPECT_EQ(row_named(box.report("p --own"), "await_device").at("kind"), "gpu");
}

INSTANTIATE_TEST_SUITE_P(
    Gpu, StandInGpu,
    testing::Values(GpuRuntime{"libcudart.so.12", "cudaDeviceSynchronize", "cudaDeviceSynchronize"},
                    GpuRuntime{"libcuda.so.1", "cuMemcpyDtoH_v2", "cuMemcpyDtoH"},
                    GpuRuntime{"libamdhip64.so.6", "hipStreamSynchronize", "hipStreamSynchronize"},
                    GpuRuntime{"libze_loader.so.1", "zeEventHostSynchronize", "zeEventHostSynchronize"}),
    [](const auto& test) { return test.param.call; });

TEST(Pocl, TheWaitForAKernelIsChargedToClFinishAndCompilingIsNoWait) {
    const Sandbox box;
    const double waited = std::stod(
        box.output_of(fmt::format("set -e; gcc -O2 -I {0} {0}/reports/opencl_kernel.c -o app -lOpenCL; "
                                  "OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=$PWD/cache strobo run -r 250 -o p -- ./app",
                                  shell_word(source_dir() / "tests/programs"))));
    const auto in_finish = box.report("p --thread main --function clFinish --by activity");
    // On a busy machine, the thread also queues for a CPU after each wait, and no sample may see where.
    EXPECT_GT(self_seconds(in_finish, "gpu-wait"), 0.7 * waited);
    EXPECT_LT(self_seconds(in_finish, "gpu-wait"), 1.1 * waited);
    const auto in_build = box.report("p --function clBuildProgram --by activity");
    EXPECT_GT(self_seconds(in_build, "compute"), 0);
    EXPECT_EQ(self_seconds(in_build, "gpu-wait"), 0);
}

}  // namespace
}  // namespace strobo::test

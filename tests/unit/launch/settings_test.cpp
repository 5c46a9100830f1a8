#include "runtime/safe/settings/settings.h"

#include <gmock/gmock.h>

#include <set>

#include "runtime/safe/settings/launchers.h"
#include "tests/unit/launch/environment.h"

namespace strobo::test {
namespace {

TEST(Settings, AreTheSameHoweverTheyAreTyped) {
    Environment typed(
        "STROBO_RATE= 250 HZ\r|STROBO_CLOCK=Wall |STROBO_STACKS=Off|STROBO_DEBUG=YES|STROBO_EVENTS= |"
        "CBTF_HWCSAMP_EVENTS=cycles\r|STROBO_RANKS= 7 , 2 - 3,,|STROBO_RATEX=1",
        '|');
    settings::Settings read;
    ASSERT_STREQ(settings::read_settings(typed.get(), read).text, "");
    EXPECT_EQ(read.rate, 250);
    EXPECT_TRUE(read.wall_clock && read.debug && !read.stacks);
    EXPECT_EQ(read.events, "cycles");
    for (uint32_t rank = 0; rank < 10; ++rank) {
        EXPECT_EQ(settings::is_selected(read, {rank}), rank == 2 || rank == 3 || rank == 7) << rank;
        EXPECT_EQ(settings::speaks_for_job(read, {rank}), rank == 2) << rank;
    }
    EXPECT_TRUE(settings::is_selected(read, {}));
}

TEST(Settings, ABadValueIsQuotedInOneShortLine) {
    for (const std::string& entries :
         std::vector<std::string>{"STROBO_RATE=1.5", "STROBO_RATE=Hz", "STROBO_RATE=18446744073709551716",
                                  "STROBO_RATE=1\n2", "STROBO_RATE=" + std::string(5000, '9'), "STROBO_RANKS=1-",
                                  "STROBO_RANKS=-1", "STROBO_RANKS=1-2-3", "STROBO_RANKS=,", "STROBO_RANKS=4294967296",
                                  "STROBO_RANKS=4-9 PMI_RANK=0 PMI_SIZE=4", "STROBO_STACKS=2"}) {
        settings::Settings read;
        EXPECT_THAT(settings::read_settings(Environment(entries).get(), read).text,
                    testing::MatchesRegex("bad [^\n]+ '[^\n]{1,100}'. Give [^\n]+\\."))
            << entries;
    }
}

std::string placement_in(const std::string& entries) {
    const settings::Placement placement = settings::read_placement(Environment(entries).get());
    if (!placement.rank) return "none";
    return std::string(placement.launcher) + " " + std::to_string(*placement.rank) + "/" +
           (placement.size ? std::to_string(*placement.size) : "?");
}

TEST(Placement, ComesFromTheInnermostLauncher) {
    const std::pair<std::string, std::string> launchers[] = {
        {"OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=3", "Open MPI 3/8"},
        {"PMI_RANK=3 PMI_SIZE=8 MPI_LOCALNRANKS=2 FLUX_TASK_RANK=0", "MPICH 3/8"},
        {"PMI_RANK=3 PMI_SIZE=8 MPI_LOCALNRANKS=2 I_MPI_HYDRA_UUID=9d26", "Intel MPI 3/8"},
        {"MV2_COMM_WORLD_RANK=3 MV2_COMM_WORLD_SIZE=8", "MVAPICH 3/8"},
        {"PALS_RANKID=3 PMI_RANK=3 PMI_SIZE=8", "PALS 3/8"},
        {"FLUX_TASK_RANK=3 FLUX_JOB_SIZE=8 PMI_RANK=3", "Flux 3/8"},
        {"PMIX_RANK=3 PMIX_NAMESPACE=prterun-a-1@1", "PMIx 3/?"},
        {"PMI_RANK=3 PMI_SIZE=2", "PMI 3/?"},
    };
    for (const auto& [entries, expected] : launchers) {
        EXPECT_EQ(placement_in(entries), expected);
        EXPECT_EQ(placement_in(entries + " SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1"), expected);
    }
}

TEST(Placement, HasOneStepForAllRanksOfALaunchAndAnotherForAnyOther) {
    const auto step_in = [](const std::string& entries) {
        return settings::read_placement(Environment(entries).get()).step.value();
    };
    std::set<uint64_t> steps;
    // Each ends in the name of its rank's variable.
    for (const std::string launch :
         {"SLURM_JOB_ID=1 SLURM_STEP_ID=10 SLURM_PROCID", "SLURM_JOB_ID=11 SLURM_STEP_ID=0 SLURM_PROCID",
          "SLURM_JOB_ID=11 SLURM_STEP_ID=0 SLURM_RESTART_COUNT=1 SLURM_PROCID", "PALS_APID=a PALS_RANKID",
          "PALS_APID=b PALS_RANKID", "FLUX_JOB_ID=a FLUX_TASK_RANK", "I_MPI_HYDRA_UUID=a PMI_RANK",
          "I_MPI_HYDRA_UUID=a PMI_SPAWNED=1 PMI_RANK", "PMIX_NAMESPACE=a@1 OMPI_COMM_WORLD_RANK",
          "PMIX_NAMESPACE=a@2 OMPI_PARENT_PORT=p OMPI_COMM_WORLD_RANK"}) {
        const uint64_t step = step_in(launch + "=0 SLURM_SRUN_COMM_PORT=1");
        EXPECT_EQ(step_in(launch + "=1 SLURM_SRUN_COMM_PORT=2"), step) << launch;
        EXPECT_TRUE(steps.insert(step).second) << launch;
    }
    EXPECT_EQ(std::ranges::count_if(steps, settings::was_spawned), 2);
    EXPECT_FALSE(settings::read_placement(Environment("HOME=/").get()).step);
}

TEST(Placement, ComesFromSlurmOnlyInsideAStep) {
    const std::string step = "SLURM_PROCID=3 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=8";
    EXPECT_EQ(placement_in(step), "Slurm 3/8");
    EXPECT_EQ(placement_in(step + " PMI_RANK=3 PMI_SIZE=8"), "Slurm 3/8");
    EXPECT_EQ(placement_in(step + " PMIX_RANK=3 PMIX_NAMESPACE=slurm.pmix.1.0 SLURM_PTY_PORT=1"), "Slurm 3/8");
    EXPECT_EQ(placement_in("SLURM_PROCID=0 SLURM_JOB_ID=1"), "none");
    EXPECT_EQ(placement_in("SLURM_PROCID=0 SLURM_STEP_ID=4294967290"), "none");
    EXPECT_EQ(placement_in("SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 SLURM_PTY_PORT=1"), "none");
}

}  // namespace
}  // namespace strobo::test

#include "offline/read/finish/steps.h"

#include <gmock/gmock.h>

#include "offline/archive/validation.h"
#include "runtime/safe/settings/launchers.h"

namespace strobo::test {
namespace {

class StepFinding : public testing::Test {
protected:
    profile::Process& add(std::optional<uint32_t> rank, std::optional<uint64_t> identity, double start, double end) {
        const records::Header header = {.rank = rank, .job_size = 2, .command = {rank ? "app" : "mpiexec"}};
        images_.push_back({header});
        images_.back().header->step = identity;
        return profile_.processes.emplace_back(profile::Process{.rank = rank, .start = start, .end = end});
    }

    /// Each rank's, or -1.
    std::vector<int> steps() {
        read::find_steps(images_, *images_.front().header, profile_);
        std::vector<int> found;
        for (const profile::Process& process : profile_.processes) {
            if (process.rank) found.push_back(process.step ? static_cast<int>(*process.step) : -1);
        }
        return found;
    }

    static constexpr uint64_t kPort = 8 | settings::kRecurringStep;
    std::vector<read::Image> images_;
    profile::Profile profile_;
};

TEST_F(StepFinding, StepsAreNumberedByTheirStartsAndMayOverlap) {
    add(0, 4, 1, 9);
    add(1, 8, 0, 9);
    add(0, 8, 2, 9);
    EXPECT_THAT(steps(), testing::ElementsAre(1, 0, 0));
    EXPECT_THAT(profile_.run.steps.at(1).missing_ranks, testing::ElementsAre(1));
    EXPECT_THAT(profile_.run.missing_ranks, testing::ElementsAre(1));
}

TEST_F(StepFinding, AnIdentityIsAnotherLaunchsOnlyAfterANewLauncherHasStarted) {
    add(0, kPort, 0, 1);
    add(0, kPort, 2, 3).ending = profile::Process::Ending::replaced_by_exec;
    add({}, {}, 3.1, 9);
    add(0, kPort, 3.2, 4);
    add({}, {}, 5, 9);
    add(0, kPort, 6, 7);
    add(1, kPort, 6, 7);
    EXPECT_THAT(steps(), testing::ElementsAre(0, 0, 0, 1, 1));
}

TEST_F(StepFinding, ARanksDaemonJoinsTheLatestStepOfItsKind) {
    add(0, 4, 0, 1);
    add(0, 8, 2, 3);
    add(0, {}, 2.5, 9);
    EXPECT_THAT(steps(), testing::ElementsAre(0, 1, 1));
}

TEST_F(StepFinding, RanksWithoutIdentitiesGetNoSteps) {
    add(0, {}, 0, 1);
    add(0, {}, 2, 3);
    EXPECT_THAT(steps(), testing::ElementsAre(-1, -1));
    EXPECT_THAT(profile_.run.steps, testing::IsEmpty());
    EXPECT_THAT(profile_.run.missing_ranks, testing::ElementsAre(1));
}

TEST_F(StepFinding, AnArchiveWithAStepOutOfRangeIsDamaged) {
    add(0, 4, 0, 1);
    steps();
    profile_.processes[0].step = 1;
    EXPECT_THAT([&] { archive::validate(profile_); },
                testing::ThrowsMessage<records::Damage>(testing::HasSubstr("step")));
}

}  // namespace
}  // namespace strobo::test

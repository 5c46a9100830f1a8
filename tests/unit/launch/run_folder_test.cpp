#include "runtime/safe/settings/run_folder.h"

#include <gmock/gmock.h>

#include <random>
#include <set>
#include <thread>

#include "tests/support/sandbox.h"
#include "tests/unit/launch/environment.h"

namespace strobo::test {
namespace {

class RunFolders : public testing::Test {
protected:
    /// `job` ends in the name of its launcher's rank variable.
    [[nodiscard]] settings::RunFolder open(const std::string& job, int rank) const {
        const std::string output = box.path() / "deep/er";
        settings::RunFolder run;
        Environment environment(job + "=" + std::to_string(rank));
        EXPECT_STREQ(settings::open_run(environment.get(), {.output = output}, "app", run).text, "");
        return run;
    }
    [[nodiscard]] std::string folder(const std::string& job, int rank) const { return open(job, rank).path; }

    const Sandbox box;
};

TEST_F(RunFolders, RanksThatRaceThroughAScriptOfRunsAgreeOnEach) {
    constexpr int kRanks = 16;
    constexpr int kRuns = 5;
    std::vector<std::vector<std::string>> seen(kRanks);
    std::vector<std::thread> ranks;
    for (int rank = 0; rank < kRanks; ++rank) {
        ranks.emplace_back([&, rank] {
            for (int run = 0; run < kRuns; ++run)
                seen[rank].push_back(folder("FLUX_JOB_ID=f2 FLUX_TASK_RANK", rank * 100));
        });
    }
    for (std::thread& rank : ranks) rank.join();
    EXPECT_THAT(seen, testing::Each(seen[0]));
    EXPECT_EQ(std::set(seen[0].begin(), seen[0].end()).size(), kRuns);
}

TEST_F(RunFolders, JobsWithoutAnIdentityAreNotMergedWhateverOrderTheirRanksStartIn) {
    std::mt19937 random(7);
    std::vector<int> ranks = {0, 1, 2, 3, 4};
    std::set<std::string> runs;
    for (int job = 0; job < 10; ++job) {
        std::shuffle(ranks.begin(), ranks.end(), random);
        std::set<std::string> folders;
        for (const int rank : ranks) folders.insert(folder("PMIX_RANK", rank));
        ASSERT_EQ(folders.size(), 1);
        EXPECT_TRUE(runs.insert(*folders.begin()).second);
    }
}

TEST_F(RunFolders, ALaterJobDoesNotFillThePlaceOfAMissingRank) {
    const std::string first = folder("PMIX_RANK", 0);
    const std::string second = folder("PMIX_RANK", 0);
    EXPECT_NE(second, first);
    EXPECT_EQ(folder("PMIX_RANK", 1), second);
    EXPECT_NE(folder("FLUX_JOB_ID=a FLUX_TASK_RANK", 0), folder("FLUX_JOB_ID=b FLUX_TASK_RANK", 1));
}

TEST_F(RunFolders, AHostsRanksShareOneListAndDescendantsInheritTheRun) {
    const settings::RunFolder run = open("PMIX_RANK", 0);
    for (int rank = 1; rank < 1500; ++rank) ASSERT_EQ(folder("PMIX_RANK", rank), run.path);
    EXPECT_EQ(box.output_of("find . -type f | wc -l"), "1\n");
    settings::RunEntry entry;
    settings::describe_run(run, entry);
    settings::RunFolder inherited;
    ASSERT_TRUE(settings::inherited_run(Environment(entry, '\n').get(), inherited));
    EXPECT_STREQ(inherited.path, run.path);
}

TEST_F(RunFolders, ALaterJobWithoutAnIdentityIsToldFromOneThatRanOnAnotherHost) {
    const std::string first = folder("PMIX_RANK", 0);
    box.output_of("cd " + shell_word(first) +
                  " && mkdir abc && mv */*.ranks abc/other.ranks && touch -d '1 hour ago' .");
    EXPECT_NE(folder("PMIX_RANK", 0), first);
}

}  // namespace
}  // namespace strobo::test

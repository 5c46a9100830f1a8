// The `memory` finding for jobs that are hard to run for real: ranks that share a limit, and swapping.

#include <gmock/gmock.h>

#include "offline/profile/builder.h"
#include "runtime/safe/format/schema.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;

/// A job of 100 s on one host whose cgroup allows 1,000 MiB.
class MemoryFinding : public testing::Test {
protected:
    static constexpr double kMiB = 1 << 20;

    MemoryFinding() {
        job.profile.run.seconds = 100;
        job.profile.run.hosts = {{.name = "node", .memory_bytes = 8000 * kMiB, .memory_limit = 1000 * kMiB}};
    }

    /// Its mark rises to each of these MiB at that second.
    void add_rank(const std::vector<std::pair<double, double>>& course) {
        job.add_thread(job.profile.processes.size()).end = 100;
        job.profile.processes.back().host = "node";
        job.profile.processes.back().end = 100;
        job.sample({"main"}, 100);
        for (const auto& [second, mebibytes] : course) add_level("resident", mebibytes * kMiB, second);
    }

    void add_level(const char* name, double value, double second = 99) {
        const profile::MetricId metric = profile::Builder(job.profile)
                                             .metric({.name = name,
                                                      .unit = profile::Unit::bytes,
                                                      .combine = profile::Combine::peak,
                                                      .source = profile::Metric::Source::stacks,
                                                      .on_request = true});
        const auto slice = static_cast<uint16_t>(format::Slices::at(static_cast<uint64_t>(second * 1e9)));
        const profile::NodeId node = job.node({"main"});
        profile::Thread& thread = job.profile.threads.back();
        thread.costs.push_back({.node = node, .value = value, .slice = slice, .metric = metric});
        thread.totals.resize(job.profile.metrics.size());
        thread.totals[metric] = value;
    }

    void kill_ranks() {
        for (profile::Process& process : job.profile.processes)
            process.ending = profile::Process::Ending::killed_or_running;
        for (profile::Thread& thread : job.profile.threads)
            thread.last_place = {.node = job.node({"main"}), .since = 100};
    }

    [[nodiscard]] std::string finding() const {
        const nlohmann::json report = job.json();
        for (const nlohmann::json& found : report["findings"]) {
            if (found["cause"] == "memory") return found["text"];
        }
        return "";
    }

    MadeUp job;
};

TEST_F(MemoryFinding, RanksThatReachTheirPeaksTogetherAddUp) {
    add_rank({{2, 480}});
    add_rank({{3, 470}});
    EXPECT_EQ(finding(), "2 ranks on node reached 950 MiB together, near the cgroup's limit of 0.977 GiB.");
    job.profile.run.hosts[0].shares_memory_limit = false;
    EXPECT_EQ(finding(), "");
}

TEST_F(MemoryFinding, PeaksFromDifferentTimesDoNotAddUp) {
    add_rank({{2, 480}});
    add_rank({{2, 20}, {60, 470}});
    EXPECT_EQ(finding(), "");
}

TEST_F(MemoryFinding, SharedPagesAreLeftOut) {
    add_rank({{2, 980}});
    EXPECT_THAT(finding(), HasSubstr("near the cgroup's limit"));
    add_level("shared", 600 * kMiB);
    EXPECT_EQ(finding(), "");
}

TEST_F(MemoryFinding, OneRankThatIsSeenToBeGoneTellsOfTheOthers) {
    add_rank({{2, 100}});
    add_rank({{10, 100}, {30, 200}, {55, 300}, {80, 400}, {99, 500}});
    kill_ranks();
    EXPECT_EQ(finding(), "");
    job.profile.processes[0].was_killed = true;
    EXPECT_EQ(finding(), "rank 1 grew by 5.33 MiB a second until it was killed at 500 MiB.");
}

TEST_F(MemoryFinding, ALateJumpIsNoSteadyGrowthButCanFillTheLimit) {
    add_rank({{2, 100}, {99, 500}});
    kill_ranks();
    job.profile.processes[0].was_killed = true;
    EXPECT_EQ(finding(), "");
    add_rank({{2, 400}});
    EXPECT_THAT(finding(), HasSubstr("were killed at 900 MiB together"));
}

TEST_F(MemoryFinding, SwappingCountsOnlyIfPagesHadToComeBack) {
    add_rank({{2, 400}});
    add_level("swapped", 200 * kMiB);
    EXPECT_EQ(finding(), "");
    add_level("swap-faults", 5000);
    EXPECT_EQ(finding(), "rank 0 reached 400 MiB, and had up to 200 MiB swapped out.");
}

}  // namespace
}  // namespace strobo::test

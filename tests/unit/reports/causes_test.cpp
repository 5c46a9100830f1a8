// Causes that look alike in a profile, and figures that must not be stated.

#include <gmock/gmock.h>

#include "offline/read/name/spinning.h"
#include "offline/scaling/presentation.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reports/scene.h"

namespace strobo::test {
namespace {

using profile::LastPlace;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Efficiency, IsNotLoweredByTheCollectorsOwnThread) {
    Scene job;
    for (uint32_t rank = 0; rank < 2; ++rank)
        job.add_worker(rank, "solve", 8, 0, std::to_string(rank)), job.spin("MPI_Send", 2, 0);
    job.add({.node = job.node({"![strobo]"}, profile::Node::kStacklessRoot), .value = 5});
    job.profile.threads.back().collector_seconds = 5;
    EXPECT_NEAR(job.json()["totals"]["efficiency"]["load_balance"], 1, 0.001);
}

TEST(ThreadView, LeavesTheCollectorsOwnThreadToTheProcess) {
    Scene job;
    job.add_worker({}, "solve", 10, 0);
    job.add({.node = job.node({"![strobo]"}, profile::Node::kStacklessRoot), .value = 5});
    job.profile.threads.back().collector_seconds = 5;
    job.profile.threads.back().cpu_seconds = 10;
    EXPECT_NEAR(job.json({.by = "process"})["rows"][0]["self_seconds"], 15, 0.001);
    EXPECT_NEAR(job.json({.by = "thread"})["rows"][0]["self_seconds"], 10, 0.001);
    EXPECT_THAT(job.text({.by = "thread"}), HasSubstr("took a further 5.00 s"));
    EXPECT_NEAR(job.json({}, {.threads = "main"})["totals"]["kernel_cpu_seconds"], 10, 0.001);
}

TEST(ImbalanceLine, LeavesOutAMainThreadThatAloneRunsGeneratedCode) {
    const auto imbalance_if_main_runs = [](const std::string& function) {
        Scene job;
        job.add_thread();
        job.sample({"libc.so.6!start", function}, 990);
        for (int worker = 0; worker < 2; ++worker)
            job.add_thread({}, false), job.sample({"libc.so.6!start", "libc.so.6!collect"}, 300);
        return job.json()["imbalance"]["seconds_to_save"].get<double>();
    };
    EXPECT_NEAR(imbalance_if_main_runs("libc.so.6![anonymous code]"), 0, 0.001);
    EXPECT_GT(imbalance_if_main_runs("libc.so.6!collect"), 4);
}

TEST(ImbalanceLine, LeavesOutAThreadThatOnlyServesTheWorkers) {
    const auto saving_if_third_runs = [](const std::string& function) {
        Scene job;
        job.add_worker({}, function, 0.9, 0);
        for (int worker = 0; worker < 2; ++worker) job.add_worker({}, "compress", 9.9, 0);
        for (profile::Thread& thread : job.profile.threads) thread.main = false;
        return job.json()["imbalance"]["seconds_to_save"].get<double>();
    };
    EXPECT_NEAR(saving_if_third_runs("feed"), 0, 0.001);
    EXPECT_NEAR(saving_if_third_runs("compress"), 3, 0.01);
}

TEST(ImbalanceLine, LeavesOutAMainThreadThatPollsAndComparesThreadsThatEachOpenATeam) {
    Scene polled;
    polled.add_worker({}, "check", 3, 0);
    polled.sleep({"main", "libc.so.6!clock_nanosleep"}, 7);
    for (int worker = 0; worker < 2; ++worker) polled.add_worker({}, "compress", 9.9, 0);
    EXPECT_NEAR(polled.json()["imbalance"]["seconds_to_save"], 0, 0.001);
    Scene openers;
    for (const double seconds : {9.0, 3.0}) {
        openers.add_worker({}, "solve", seconds, 0);
        openers.profile.threads.back().openmp_number = 0;
    }
    openers.profile.threads[0].main = false;
    EXPECT_NEAR(openers.json()["imbalance"]["seconds_to_save"], 3, 0.01);
}

std::string scaling_of(const MadeUp& small, const MadeUp& large) {
    return scaling::present(scaling::study_of({diff::costs_of(analysis::Selection(small.profile), "small"),
                                               diff::costs_of(analysis::Selection(large.profile), "large")},
                                              false),
                            {.format = "json"}, {})
        .text;
}

TEST(UnattributedTime, LeavesNoImbalanceAndNoEfficiencyOfAFunctionAndSaysWhy) {
    Scene job;
    job.add_worker(0, "solve", 1, 6), job.lose(3);
    job.add_worker(1, "solve", 2, 6), job.lose(2);
    EXPECT_TRUE(job.json()["imbalance"].is_null());
    EXPECT_THAT(job.text(), HasSubstr("62.5% of the CPU time is [unattributed], and may belong to any row. The threads "
                                      "shared CPUs"));
    Scene alone;
    alone.add_worker(0, "solve", 8, 0);
    const auto study = nlohmann::json::parse(scaling_of(alone, job));
    EXPECT_TRUE(row_named(study, "solve")["efficiency"][1].is_null());
    EXPECT_NEAR(study["totals"]["efficiency"][1], 0.5, 0.001);
    EXPECT_THAT(study["warnings"].dump(), HasSubstr("large: 62.5% of the CPU time is [unattributed]"));
}

TEST(ScalingLimits, CodeThatOnlyTheLargerJobRunsIsNotCalledRepeated) {
    Scene small;
    small.add_worker(0, "solve", 10, 0);
    Scene large;
    large.add_worker(0, "solve", 5, 0), large.sample({"main", "other_method"}, 200), large.sample({"read_input"}, 300);
    large.add_worker(1, "solve", 5, 0), large.sample({"main", "other_method"}, 200);
    EXPECT_THAT(scaling_of(small, large),
                AllOf(HasSubstr("read_input runs on one rank alone"), HasSubstr("other_method is not seen on 1 rank")));
}

TEST(ScalingLimits, AThreadThatServesAPoolIsNoWorker) {
    Scene small;
    small.add_worker({}, "solve", 10, 0);
    Scene large;
    for (int worker = 0; worker < 2; ++worker) large.add_worker({}, "solve", 5, 0);
    large.add_worker({}, "hand_out", 0.5, 0);
    for (profile::Thread& thread : large.profile.threads) thread.main = false;
    EXPECT_EQ(nlohmann::json::parse(scaling_of(small, large))["sizes"][1]["threads"], 2);
}

TEST(ScalingLimits, ARefusalSaysThatThreadsWithoutWorkDoNotCount) {
    Scene one;
    one.add_worker({}, "solve", 10, 0);
    Scene two = one;
    two.add_worker({}, "solve", 0.01, 0);
    EXPECT_THAT([&] { return scaling_of(one, two); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("those got next to no work")));
}

TEST(Stuck, InAReadOfALineAtOnceButInALargeReadOnlyAfterAMinute) {
    const auto findings_in = [](const std::string& call, double seconds) {
        Scene job;
        job.profile.run.seconds = seconds;
        job.add_thread();
        const profile::NodeId node = job.sleep({"main", "read_deck", "libc.so.6!" + call}, seconds - 1).node;
        job.profile.threads[0].last_place = {LastPlace::State::blocked, node, 1};
        job.cut_short();
        return job.findings();
    };
    EXPECT_EQ(findings_in("fgets", 10),
              "stuck: Thread 0 has waited in fgets, from read_deck, since 1.00 s, and no other thread is working.\n");
    EXPECT_THAT(findings_in("fread", 10), testing::StartsWith("io: "));
    EXPECT_THAT(findings_in("fread", 100), AllOf(testing::StartsWith("stuck: "), Not(HasSubstr("io: "))));
}

TEST(Stuck, CountsASpinOnlyUpToItsKill) {
    const auto findings_if_killed_at = [](double end) {
        Scene job;
        job.profile.run.seconds = 3;
        for (const uint32_t rank : {0, 1}) {
            job.add_thread(rank);
            const profile::NodeId node = job.sample({"main", "MPI!MPI_Allreduce"}, 200, profile::kMpi).node;
            job.profile.threads.back().last_place = {LastPlace::State::spinning, node, 1.5};
        }
        job.cut_short();
        for (profile::Thread& thread : job.profile.threads) thread.end = end;
        return job.findings();
    };
    EXPECT_THAT(findings_if_killed_at(2), Not(HasSubstr("stuck")));
    EXPECT_THAT(findings_if_killed_at(3), HasSubstr("stuck"));
}

/// The last place of a thread that has five samples in `call` in each of 100 slices, and what `add` gives it.
LastPlace last_place_in(const std::string& call,
                        const std::function<std::optional<read::Sighting>(MadeUp&, read::Sighting)>& add) {
    MadeUp job;
    std::vector<read::Sighting> latest_first;
    for (uint16_t slice = 100; slice-- > 0;) {
        const read::Sighting waiting{slice, job.node({"main", "halo@5", "MPI!" + call}), 0.05, 5, true};
        latest_first.push_back(waiting);
        if (const auto other = add(job, {slice, waiting.node, 0.01, 1})) latest_first.push_back(*other);
    }
    return read::last_place_among(job.profile, latest_first, 5);
}

TEST(Spinning, EndsAtTheLastCopyingOfData) {
    const auto copying_until = [](uint16_t end) {
        return last_place_in("MPI_Allreduce", [&](MadeUp&, read::Sighting seen) {
            seen.is_wait = seen.copies_data = true;
            return seen.slice < end ? std::optional(seen) : std::nullopt;
        });
    };
    EXPECT_EQ(copying_until(100).state, LastPlace::State::sampled);
    EXPECT_EQ(copying_until(40).state, LastPlace::State::spinning);
    EXPECT_NEAR(copying_until(40).since, 2, 0.001);
}

TEST(Spinning, TakesInTheLoopAroundAPollingCallUnlessThatComputes) {
    const auto state_with_loop = [](const std::string& call, uint16_t every) {
        return last_place_in(call,
                             [&](MadeUp& job, read::Sighting seen) {
                                 seen.node = job.node({"main", "halo@6"});
                                 return seen.slice % every == 0 ? std::optional(seen) : std::nullopt;
                             })
            .state;
    };
    EXPECT_EQ(state_with_loop("MPI_Test", 7), LastPlace::State::spinning);
    EXPECT_EQ(state_with_loop("MPI_Test", 1), LastPlace::State::sampled);
    EXPECT_EQ(state_with_loop("MPI_Recv", 7), LastPlace::State::sampled);
}

TEST(Spinning, MustLastFarLongerThanTheSameWaitUsuallyDid) {
    const auto state_with_returns = [](uint16_t every) {
        return last_place_in("MPI_Recv",
                             [&](MadeUp& job, read::Sighting seen) {
                                 seen.node = job.node({"main", "solve"});
                                 return seen.slice <= 60 && seen.slice % every == 0 ? std::optional(seen)
                                                                                    : std::nullopt;
                             })
            .state;
    };
    EXPECT_EQ(state_with_returns(15), LastPlace::State::sampled);
    EXPECT_EQ(state_with_returns(1), LastPlace::State::spinning);
}

TEST(Sleep, IsAFindingUnlessAnotherThreadWorksMeanwhile) {
    Scene job;
    job.sleep({"main", "take_lock@4", "libc.so.6!usleep"}, 9);
    EXPECT_EQ(job.findings(), "sleep: 9.00 s asleep in usleep, from take_lock (app.c:4).\n");
    job.add_worker({}, "solve", 9, 0);
    EXPECT_EQ(job.findings(), "");
}

TEST(Allocation, ByAnInterpreterCountsOnlyIfItKeepsGoingToTheKernel) {
    const auto findings_in = [](const std::string& function) {
        Scene job;
        job.sample({"python3!eval"}, 700);
        job.sample({"python3!eval", "libc.so.6!free", "libc.so.6!" + function}, 300);
        return job.findings();
    };
    EXPECT_EQ(findings_in("_int_free"), "");
    EXPECT_THAT(findings_in("brk"), HasSubstr("allocation: 3.00 s in the allocator, which keeps returning memory"));
}

TEST(Unoptimised, TemplatesGainMoreThanLoopsAndAFirstLineIsCalledThat) {
    Scene job;
    job.sample({"main", "mix"}, 200);
    job.sample({"main", "mix", "Eigen::coeff"}, 800);
    for (profile::Function& function : job.profile.functions)
        function.unoptimised = true, function.file = 0, function.line = 7;
    EXPECT_NEAR(job.json()["findings"][0]["seconds"], 0.7 * 2 + 0.95 * 8, 0.01);
    EXPECT_THAT(job.findings(), HasSubstr("mix (defined at app.c:7)"));
}

TEST(StrippedProgram, ShowsItsLibrariesAndSaysHowToGetNames) {
    MadeUp job;
    job.sample({"app+0x10", "libblas.so.3!zgemm_"}, 500);
    job.sample({"app+0x20", "libfftw3.so.3!libfftw3.so.3+0x30", "libfftw3.so.3!libfftw3.so.3+0x40"}, 300);
    job.sample({"app+0x20", "libfftw3.so.3!libfftw3.so.3+0x30", "libfftw3.so.3!libfftw3.so.3+0x50"}, 200);
    EXPECT_THAT(job.text(), AllOf(HasSubstr("app has no symbols"), Not(HasSubstr("--own table"))));
    EXPECT_NEAR(self_seconds(job.json(), "libfftw3.so.3+0x30"), 5, 0.001);
}

TEST(DiffByKind, GivesEventsTheKindThatAReportDoes) {
    MadeUp job({"page-faults"});
    job.profile.metrics[job.event(0)].source = profile::Metric::Source::counter;
    job.sample({"main", "libblas.so.3!dgemm_", "libc.so.6!memset"}, 100);
    job.overflow(0, "libc.so.6!memset", 5000, 50);
    const diff::RunCosts run = diff::costs_of(analysis::Selection(job.profile), "p", "kind");
    const auto blas = std::ranges::find(run.functions, "blas", [](const auto& row) { return row.group.name; });
    ASSERT_NE(blas, run.functions.end());
    EXPECT_NEAR(blas->self.at(1).value, 5000, 0.001);
}

}  // namespace
}  // namespace strobo::test

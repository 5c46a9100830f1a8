// Causes that look alike in a profile, and figures that must not be stated.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "offline/profile/builder.h"
#include "offline/read/name/spinning.h"
#include "offline/scaling/presentation.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {
namespace {

using profile::LastPlace;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Ten seconds on a host with two CPUs.
struct Scene : MadeUp {
    Scene() { profile.run.hosts = {{.name = "node", .online_cpus = "0-1"}}; }

    profile::ActivityId activity(std::string_view name, profile::Activity::Role role = {}) {
        return profile::Builder(profile).activity({std::string(name), role});
    }

    /// A thread that runs `function` for so many seconds, and queues in it for so many more.
    void add_worker(std::optional<uint32_t> rank, const std::string& function, double running, double queued,
                    const std::string& cpus = "0-1") {
        profile::Thread& thread = add_thread(rank, rank || profile.threads.empty());
        thread.allowed_cpus = cpus;
        thread.queued_seconds = queued;
        sample({"main", function}, std::lround(100 * running));
        sleep({"main", function}, queued, activity(profile::kCpuQueueName, profile::Activity::Role::queuing));
    }

    /// The last thread is in that MPI call, on the CPU and queuing for it.
    void spin(const std::string& call, double running, double queued) {
        sample({"main", "MPI!" + call}, std::lround(100 * running), profile::kMpi);
        sleep({"main", "MPI!" + call}, queued, profile::kMpi);
        profile.threads.back().queued_seconds += queued;
    }

    void lose(double seconds) {
        add({.node = node({"![unattributed]"}, profile::Node::kStacklessRoot), .value = seconds});
    }

    void cut_short() {
        for (profile::Process& process : profile.processes)
            process.ending = profile::Process::Ending::killed_or_running, process.end = profile.run.seconds;
    }

    /// As "CAUSE: TEXT", a line each.
    [[nodiscard]] std::string findings() const {
        const nlohmann::json report = json();
        std::string lines;
        for (const auto& found : report["findings"])
            lines += found["cause"].get<std::string>() + ": " + found["text"].get<std::string>() + "\n";
        return lines;
    }
};

TEST(SharedCpus, QueuingInsideWaitsIsLostUnlessAnotherRankIsBusier) {
    Scene coupled;
    for (uint32_t rank = 0; rank < 2; ++rank)
        coupled.add_worker(rank, "solve", 1, 1, std::to_string(rank)), coupled.spin("MPI_Send", 2, 6);
    EXPECT_EQ(coupled.findings(),
              "shared-cpus: Ranks 0 and 1 queued for up to 7.00 s, while something else used CPUs 0-1.\n");
    EXPECT_NEAR(coupled.json()["findings"][0]["seconds"], 7, 0.01);

    Scene uneven;
    uneven.add_worker(0, "solve", 10, 0, "0");
    uneven.add_worker(1, "solve", 2, 0, "1"), uneven.spin("MPI_Send", 2, 6);
    EXPECT_THAT(uneven.findings(), AllOf(HasSubstr("imbalance"), Not(HasSubstr("shared-cpus"))));
}

TEST(SharedCpus, OnlyThreadsThatTakeTheWorkersCpusAreTooMany) {
    const auto with_third = [](double running, double queued) {
        Scene job;
        job.add_worker({}, "prepare", running, queued);
        job.sleep({"main", "libc.so.6!pthread_join"}, 10 - running - queued);
        for (int worker = 0; worker < 2; ++worker) job.add_worker({}, "compress", 3, 3);
        return job.findings();
    };
    const auto blames_neighbours = HasSubstr("2 threads queued for up to 3.00 s, while something else used");
    EXPECT_THAT(with_third(0.1, 1.5), blames_neighbours);
    EXPECT_THAT(with_third(3, 0.1), blames_neighbours);
    EXPECT_THAT(with_third(3, 3), HasSubstr("3 threads on 2 CPUs"));
}

TEST(SharedCpus, SavesNoMoreThanTheWorkLeavesRoomFor) {
    Scene job;
    job.add_worker({}, "solve", 10, 0, "0");
    job.add_worker({}, "solve", 3, 7, "1");
    EXPECT_NEAR(job.json()["findings"][0]["seconds"], 3.5, 0.01);
}

TEST(SharedCpus, ThreadsThatAreBusyOrQueuingToTheEndGainNothingByBalance) {
    Scene job;
    job.add_worker({}, "solve", 10, 0, "0");
    job.add_worker({}, "solve", 3, 7, "1");
    EXPECT_EQ(job.json()["imbalance"]["seconds_to_save_on_their_cpus"], 0);
}

TEST(SharedCpus, AJobsUnseenProgramsMayBeItsNeighboursOrWhatItPollsFor) {
    Scene queues;
    queues.add_worker({}, "solve", 5, 5);
    Scene polls;
    polls.sleep({"main", "libc.so.6!usleep"}, 10);
    for (Scene* job : {&queues, &polls}) {
        EXPECT_NE(job->findings(), "");
        job->profile.run.losses = {"Child processes used 10.00 s of CPU time that is in no figure."};
        EXPECT_EQ(job->findings(), "");
    }
}

TEST(SharedCpus, AWorkerThatQueuesHoldsUpATeamThatHasSerialCodeToo) {
    Scene job;
    job.add_worker({}, "kernel", 2, 0, "0");
    job.profile.threads.back().openmp_number = 0;
    job.sample({"main", "serial"}, 400);
    job.sleep({"main", "![OpenMP barrier]"}, 4, profile::kOpenMpWait);
    job.add_worker({}, "kernel", 2, 1, "1");
    job.profile.threads.back().openmp_number = 1;
    job.profile.threads.back().queued_seconds = 5;
    job.sleep({"![OpenMP idle]"}, 7, profile::kOpenMpWait);
    EXPECT_THAT(job.findings(), HasSubstr("shared-cpus: 1 thread queued for 5.00 s"));
}

TEST(SharedCpus, AJobsProcessesCountTogether) {
    const auto first_finding = [](int processes, double running, const std::string& cpus, bool in_turn = false) {
        Scene job;
        const double life = in_turn ? 10.0 / processes : 10;
        for (int number = 0; number < processes; ++number) {
            profile::Thread& thread = job.add_thread();
            thread.start = in_turn ? number * life : 0, thread.end = thread.start + life;
            thread.allowed_cpus = cpus;
            thread.queued_seconds = life - running;
            job.sample({"main"}, std::lround(100 * running));
        }
        const nlohmann::json findings = job.json()["findings"];
        return findings.empty()
                   ? ""
                   : fmt::format("{:.1f}: {}", findings[0].value("seconds", 0.0), findings[0].value("text", ""));
    };
    EXPECT_EQ(first_finding(2, 6, "0-1"),
              "4.0: 2 processes queued for 8.00 s in all, while something else used CPUs 0-1.");
    EXPECT_THAT(first_finding(5, 1, "0-1", true), testing::StartsWith("5.0: 5 processes"));
    EXPECT_EQ(first_finding(4, 2.5, "1"), "5.0: 4 processes queued for 30.00 s in all, since they share CPU 1.");
    EXPECT_EQ(first_finding(4, 5, "0-1"), "");
}

TEST(SharedCpus, APoolWhoseTasksAlsoSleepIsNotTooLarge) {
    const auto with_sleep_of = [](double asleep) {
        Scene job;
        for (int worker = 0; worker < 6; ++worker) {
            job.add_worker({}, "compress", 3, 7 - asleep);
            job.sleep({"fetch", "libc.so.6!poll"}, asleep);
        }
        return job.findings();
    };
    EXPECT_THAT(with_sleep_of(4.5), Not(HasSubstr("shared-cpus")));
    EXPECT_THAT(with_sleep_of(0.5), HasSubstr("6 threads on 2 CPUs"));
}

TEST(SharedCpus, ARankThatGotLessDoneBeforeAKillWasNotGivenLess) {
    Scene job;
    job.add_worker(0, "loop", 8, 0, "0"), job.spin("MPI_Init", 2, 0);
    job.add_worker(1, "loop", 3, 5, "1"), job.spin("MPI_Init", 2, 0);
    job.cut_short();
    EXPECT_EQ(job.findings(), "shared-cpus: Rank 1 queued for 5.00 s, while something else used CPU 1.\n");
    EXPECT_NEAR(job.json()["totals"]["efficiency"]["load_balance"], 1, 0.001);
    EXPECT_NEAR(job.json()["imbalance"]["seconds_to_save"], 0, 0.001);
}

TEST(SharedCpus, AThreadThatTookFewerPiecesOfWorkWasNotGivenFewer) {
    Scene job;
    job.add_worker({}, "loop", 10, 0);
    job.add_worker({}, "loop", 4, 6);
    EXPECT_THAT(job.findings(), AllOf(HasSubstr("shared-cpus"), Not(HasSubstr("imbalance"))));
}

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

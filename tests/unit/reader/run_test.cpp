#include <gmock/gmock.h>

#include "offline/archive/archive.h"
#include "offline/read/finish/finish.h"
#include "offline/read/weigh/event_costs.h"
#include "tests/support/sandbox.h"
#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

constexpr double kSecond = 1e9;

/// By the name of the innermost function.
std::map<std::string, double> self_costs(const profile::Profile& profile, profile::MetricId metric) {
    std::map<std::string, double> sums;
    for (const profile::Thread& thread : profile.threads) {
        for (const profile::Cost& cost : thread.costs) {
            const auto function = profile.frames[profile.nodes[cost.node].frame].function;
            if (cost.metric == metric) sums[profile.functions[function].name] += cost.value;
        }
    }
    return sums;
}

auto near(double value) { return DoubleNear(value, 1e-6); }

class Runs : public testing::Test {
protected:
    MadeUpProcess start(const std::string& name, const records::Header& header, const std::string& run = "run-1") {
        MadeUpProcess process(box_.path() / run / "00" / (name + ".blobs"), header);
        process.add_modules({{1, "/gone/app", "\x12\x34"}});
        return process;
    }

    /// A process whose main thread is sampled for one second.
    void add_process(const std::string& name, const records::Header& header, const std::string& run = "run-1",
                     const records::End& end = {.time = kSecond}) {
        MadeUpProcess process = start(name, header, run);
        process.set_thread(0, {.last_seen = kSecond, .cpu = kSecond});
        process.add(0, {kWork, 1000 * kMillisecond});
        process.end(end);
    }

    profile::Profile load() { return read::load(box_.path()); }

    const std::vector<format::Frame> kWork{format::Frame::of(1, 0x10)};
    Sandbox box_;
};

TEST_F(Runs, TheNewestIsReadByItsRecordedTimeAndTheOthersAreNamed) {
    add_process("p", {.command = {"new"}, .start_time = 30}, "run-b");
    add_process("p", {.command = {"old"}, .start_time = 10}, "run-c");
    add_process("p", {.command = {"middle"}, .start_time = 20}, "run-a");
    const profile::Run run = load().run;
    EXPECT_THAT(run.command, ElementsAre("new"));
    EXPECT_THAT(run.other_runs, ElementsAre("run-c", "run-a"));
    EXPECT_THAT(read::load(box_.path() / "run-c/").run.command, ElementsAre("old"));
}

TEST_F(Runs, MissingRanksAreNamedAndLaunchersMarked) {
    add_process("mpirun", {.pid = 1, .command = {"mpirun"}});
    add_process(
        "rank1",
        {.pid = 2, .rank = 1, .job_size = 8, .rank_list = "0-2,7", .command = {"app"}, .start_time = 2'000'000'000});
    box_.write("run-1/00/rank2.blobs", "");
    const profile::Profile profile = load();
    EXPECT_THAT(profile.run.missing_ranks, ElementsAre(0, 2, 7));
    EXPECT_THAT(profile.run.command, ElementsAre("app"));
    EXPECT_TRUE(profile.processes.at(0).launcher && !profile.processes.at(1).launcher);
    EXPECT_THAT(profile.run.seconds, near(3));
    EXPECT_EQ(profile.threads.at(1).costs.at(0).slice, format::Slices::at(2'000'000'000));
    EXPECT_THAT(profile.run.warnings, testing::Contains(HasSubstr("/gone/app is gone or has changed")));
}

TEST_F(Runs, AnExecsImagesShareTheProcesssClockAndEachHasItsStartUp) {
    add_process("b", {.pid = 5, .start_time = 1, .cpu_at_start = 0.3 * kSecond, .cpu_at_launch = 0.1 * kSecond},
                "run-1", {format::Ending::exec, kSecond, 1.3 * kSecond});
    add_process("a", {.pid = 5, .start_time = 2, .cpu_at_start = 1.7 * kSecond, .cpu_at_launch = 0.1 * kSecond},
                "run-1", {format::Ending::exit, kSecond, 2.7 * kSecond});
    const profile::Profile profile = load();
    EXPECT_THAT(self_costs(profile, profile::kCpuTime),
                ElementsAre(Pair("[start-up]", near(0.6)), Pair("app+0x10", near(2))));
    EXPECT_THAT(*profile.processes[0].cpu_seconds, near(1.4));
    EXPECT_THAT(*profile.processes[1].cpu_seconds, near(1.2));
}

TEST_F(Runs, UncoveredTimeIsShownAndASleepingThreadIsAHelper) {
    MadeUpProcess process = start("p", {});
    process.set_thread(0, {.last_seen = 4 * kSecond, .cpu = 2 * kSecond});
    process.add(0, {kWork, 1500 * kMillisecond});
    process.add(0, {kWork, 200 * kMillisecond, {.measure = format::Measure::paused}});
    process.add(0, {kWork, 500 * kMillisecond, {.measure = format::Measure::off_cpu}});
    process.set_thread(1, {.serial = 1, .start = kSecond, .last_seen = kSecond});
    process.end({.time = 4 * kSecond});
    const profile::Profile profile = load();
    EXPECT_THAT(self_costs(profile, profile::kCpuTime),
                ElementsAre(Pair("[unattributed]", near(0.3)), Pair("app+0x10", near(1.5))));
    EXPECT_THAT(self_costs(profile, profile::kOffCpuTime),
                ElementsAre(Pair("[unattributed]", near(1.5 + 3)), Pair("app+0x10", near(0.5))));
    EXPECT_TRUE(!profile.threads[0].helper && profile.threads[1].helper);
}

TEST_F(Runs, ShortThreadsWithoutASampleAreCoveredByThoseWithOne) {
    MadeUpProcess process = start("p", {});
    for (uint64_t serial = 1; serial <= 100; ++serial) {
        process.set_thread(
            0, {.serial = serial, .last_seen = kMillisecond, .cpu = kMillisecond, .flags = format::thread_ended});
        if (serial % 4 == 0) process.add(0, {kWork, 4 * kMillisecond});
    }
    process.end({});
    EXPECT_THAT(self_costs(load(), profile::kCpuTime), ElementsAre(Pair("app+0x10", near(0.1))));
}

TEST(EventCounts, AreScaledToTheExactTotalFromOverflowsOrElseTakenFromDeltas) {
    const auto values = [](const read::EventCosts& costs) {
        std::vector<double> all;
        for (const profile::Cost& cost : costs.placed) all.push_back(cost.value);
        all.push_back(costs.unplaced);
        return all;
    };
    read::EventEvidence evidence{{1000, format::event_counted | format::event_overflows},
                                 true,
                                 {{.value = 450}, {.value = 500}},
                                 {{.value = 100}, {.value = 300}},
                                 200};
    EXPECT_THAT(values(share_out(evidence)), ElementsAre(200, 600, 200));
    EXPECT_FALSE(share_out(evidence).by_deltas);
    evidence.total.status = format::event_counted;
    EXPECT_THAT(values(share_out(evidence)), ElementsAre(450, 500, 50));
    EXPECT_TRUE(share_out(evidence).by_deltas);
    // A killed thread's total is older than its samples.
    evidence.total.total = 700;
    evidence.total_is_final = false;
    EXPECT_THAT(values(share_out(evidence)), ElementsAre(450, 500, 0));
}

TEST_F(Runs, HoweverTheFilesAreSharedOutTheArchiveIsTheSame) {
    for (uint32_t rank = 0; rank < 5; ++rank) {
        RandomWork work(rank + 1);
        records::Header header = work.header();
        header.rank = rank;
        header.start_time = rank * 7'000'000'000;
        for (size_t i = 0; i < header.events.size(); ++i) header.events[i] += std::to_string((rank + i) % 3);
        MadeUpProcess process = start("rank" + std::to_string(rank), header);
        for (int i = 0; i < 100; ++i) work.step(process);
    }
    const std::string whole = archive::pack(load());
    const read::RunFiles files = read::find_run(box_.path());
    for (const size_t cut : {0, 2, 4}) {
        const std::span processes(files.processes);
        std::vector<read::Part> parts;
        parts.push_back(read::read_part(processes.first(cut), files.binaries, {}));
        parts.push_back(read::read_part(processes.subspan(cut), files.binaries, {}));
        EXPECT_TRUE(archive::pack(finish(join(std::move(parts)), files)) == whole) << cut;
    }
    std::istringstream file(whole);
    EXPECT_TRUE(archive::pack(archive::unpack(file)) == whole);
}

TEST_F(Runs, AFileThatHasLostItsModulesIsNamed) {
    MadeUpProcess process(box_.path() / "run-1/00/p.blobs", {});
    process.set_thread(0, {});
    process.add(0, {{format::Frame::of(1, 8)}});
    EXPECT_THAT(load().run.warnings, ElementsAre(HasSubstr("p.blobs has lost the records of some modules")));
}

TEST_F(Runs, AKillJustBeforeAModulesRecordIsWorthNoWarning) {
    MadeUpProcess process(box_.path() / "run-1/00/p.blobs", {});
    process.set_thread(0, {});
    process.add(0, {.frames = {format::Frame::of(0, 4096)}, .value = 1'000'000'000});
    process.add(0, {.frames = {format::Frame::of(1, 8)}, .value = 10'000'000});
    EXPECT_THAT(load().run.warnings, ElementsAre());
    process.add(0, {.frames = {format::Frame::of(0, 4096), format::Frame::of(1, 8)}, .value = 200'000'000});
    EXPECT_THAT(load().run.warnings, ElementsAre(HasSubstr("0.21 s on the CPU")));
}

}  // namespace
}  // namespace strobo::test

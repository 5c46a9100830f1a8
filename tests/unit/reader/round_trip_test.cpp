#include <gtest/gtest.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <deque>

#include "tests/support/sandbox.h"
#include "tests/unit/reader/random_work.h"

namespace strobo::test {
namespace {

/// A child process that takes samples as fast as it can, until it is killed or has taken `limit`.
class Writer {
public:
    Writer(const std::filesystem::path& file, unsigned seed, uint64_t limit)
        : done_(new (mmap(nullptr, sizeof *done_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
                    std::atomic<uint64_t>()),
          pid_(fork()) {
        if (pid_ < 0) throw std::runtime_error("can't fork");
        if (pid_ > 0) return;
        RandomWork work(seed);
        MadeUpProcess process(file, work.header());
        for (; *done_ < limit; ++*done_) work.step(process);
        process.end({});
        _exit(0);
    }
    ~Writer() {
        kill();
        munmap(done_, sizeof *done_);
    }

    [[nodiscard]] uint64_t done() const { return *done_; }
    void wait_for(uint64_t samples) const {
        while (done() < samples) usleep(50);
    }
    void kill() {
        if (pid_ == 0) return;
        ::kill(pid_, SIGKILL);
        waitpid(std::exchange(pid_, 0), nullptr, 0);
    }

private:
    std::atomic<uint64_t>* done_;
    pid_t pid_;
};

TEST(RoundTrip, EverySampleComesBackWithItsStackFromLiveTablesAndFromBlobs) {
    for (unsigned seed = 0; seed < 10; seed += kThinning) {
        SCOPED_TRACE(seed);
        const Sandbox box;
        constexpr uint64_t kSamples = 3000;
        RandomWork work(seed);
        MadeUpProcess process(box.path() / "p.blobs", work.header());
        for (uint64_t i = 0; i < kSamples; ++i) work.step(process);
        const Ledger expected = RandomWork::ledger(seed, kSamples);
        for (const bool ended : {false, true}) {
            if (ended) process.end({});
            const auto recording = read_only_process(box.path() / "p.blobs");
            EXPECT_TRUE(ledger_of(recording) == expected);
            EXPECT_EQ(recording.warnings, std::vector<std::string>());
            EXPECT_EQ(recording.end.has_value(), ended);
        }
    }
}

TEST(RoundTrip, ProcessesThatShareAHostsFilesKeepTheirOwnSamples) {
    const Sandbox box;
    constexpr uint64_t kSamples = 1500;
    std::deque<RandomWork> work;
    std::deque<MadeUpProcess> processes;
    for (unsigned seed = 0; seed < 3; ++seed) {
        records::Header header = work.emplace_back(seed).header();
        header.rank = header.pid = static_cast<int>(seed);
        processes.emplace_back(box.path() / "p.blobs", header);
    }
    for (uint64_t i = 0; i < 3 * kSamples; ++i) work[i % 3].step(processes[i % 3]);
    processes[1].end({});
    const records::Recordings read = records::read_recordings(box.path() / "p.blobs");
    EXPECT_EQ(read.warnings, std::vector<std::string>());
    ASSERT_EQ(read.processes.size(), 3U);
    for (unsigned seed = 0; seed < 3; ++seed) {
        EXPECT_TRUE(ledger_of(read.processes[seed]) == RandomWork::ledger(seed, kSamples)) << seed;
        EXPECT_EQ(read.processes[seed].end.has_value(), seed == 1);
    }
}

TEST(RoundTrip, ALongRunsRepeatedEntriesAreAddedUpAsTheyAreRead) {
    const Sandbox box;
    MadeUpProcess process(box.path() / "p.blobs", {});
    process.set_thread(0, {});
    constexpr uint32_t kSamples = 40'000;
    for (uint32_t i = 0; i < kSamples; ++i) process.add(0, {{format::Frame::of(1, i % 2000)}});
    const auto recording = read_only_process(box.path() / "p.blobs");
    EXPECT_EQ(samples_in(recording), kSamples);
    EXPECT_LE(recording.threads.at(0).entries.size(), 32'768U);
}

TEST(Kill, AtARandomMomentLosesAtMostTheSampleBeingTaken) {
    std::mt19937 random(1);
    for (unsigned seed = 0; seed < 40; seed += kThinning) {
        SCOPED_TRACE(seed);
        const Sandbox box;
        Writer writer(box.path() / "p.blobs", seed, 2000);
        writer.wait_for(1 + random() % 1000);
        writer.kill();
        const auto recording = read_only_process(box.path() / "p.blobs");
        const uint64_t samples = samples_in(recording);
        ASSERT_LE(samples - writer.done(), 1U);
        EXPECT_TRUE(ledger_of(recording) == RandomWork::ledger(seed, samples));
        EXPECT_EQ(recording.warnings, std::vector<std::string>());
    }
}

TEST(Kill, AtEveryByteOfAFlushLosesNothingAndCountsNothingTwice) {
    const Sandbox box;
    RandomWork work(1);
    MadeUpProcess process(box.path() / "p.blobs", work.header());
    for (int i = 0; i < 12; ++i) work.step(process);
    const std::string live = box.read("p.live");
    const size_t before = box.read("p.blobs").size();
    process.flush(0);
    const std::string blobs = box.read("p.blobs");
    const Ledger expected = RandomWork::ledger(1, 12);
    std::istringstream live_file(live);
    for (size_t size = before; size <= blobs.size(); size += kThinning) {
        std::istringstream blobs_file(blobs.substr(0, size));
        const auto recording = read_only_process("p.blobs", blobs_file, &live_file);
        ASSERT_TRUE(ledger_of(recording) == expected && recording.warnings.empty()) << size - before;
    }
}

TEST(Kill, BetweenAnyTwoStoresToARowLeavesItsNewFigures) {
    const Sandbox box;
    MadeUpProcess process(box.path() / "p.blobs", {.events = {"event"}});
    process.set_thread(0, {});
    const MadeUpProcess::Sample sample{.frames = {format::Frame::of(1, 8)}, .deltas = {3}};
    process.add(0, sample);
    const std::string before = box.read("p.live");
    process.add(0, sample);
    const std::string after = box.read("p.live");
    const Ledger expected = ledger_of(read_only_process(box.path() / "p.blobs"));
    constexpr size_t kRow = offsetof(format::LiveTable, entries);
    constexpr size_t kRowBytes = format::entry_words(1) * sizeof(uint64_t);
    for (size_t stored = sizeof(uint64_t); stored < kRowBytes; stored += sizeof(uint64_t)) {
        box.write("p.live", std::string(after).replace(kRow + stored, kRowBytes - stored, before, kRow + stored,
                                                       kRowBytes - stored));
        const auto recording = read_only_process(box.path() / "p.blobs");
        EXPECT_TRUE(ledger_of(recording) == expected && recording.warnings.empty()) << stored;
    }
}

TEST(RunningProcess, IsReadWithNoSampleMissingOrDoubledWhileItFlushesAndEnds) {
    for (unsigned seed = 1; seed < 5; seed += kThinning) {
        const Sandbox box;
        constexpr uint64_t kSamples = 5000;
        const Writer writer(box.path() / "p.blobs", seed, kSamples);
        writer.wait_for(1);
        for (bool ended = false; !ended;) {
            const uint64_t before = writer.done();
            const auto recording = read_only_process(box.path() / "p.blobs");
            ASSERT_GE(samples_in(recording), before);
            ASSERT_LE(samples_in(recording), std::min(writer.done() + 1, kSamples));
            ASSERT_EQ(recording.warnings, std::vector<std::string>());
            ended = recording.end.has_value();
        }
    }
}

}  // namespace
}  // namespace strobo::test

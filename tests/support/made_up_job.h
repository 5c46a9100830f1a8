#pragma once
// A seeded parallel job with a little of everything: MPI, teams and pools of threads, waits, regions, counts of events,
// audits, gaps that no sample covers, a rank that is killed, and one with threads that were never seen.

#include <random>

#include "tests/support/made_up_process.h"

namespace strobo::test {

class MadeUpJob {
public:
    /// `samples` is for each thread. Two ranks share each host's file.
    MadeUpJob(const std::filesystem::path& directory, unsigned seed, uint32_t ranks, uint32_t samples)
        : random_(seed), seconds_(20 << below(8)), samples_(samples), in_teams_(seed % 3 == 0) {
        for (uint32_t rank = 0; rank < ranks; ++rank) {
            const std::string host = "node" + std::to_string(rank / 2);
            MadeUpProcess process(directory / "run-1/00" / (host + ".blobs"),
                                  {.host = host,
                                   .pid = static_cast<int>(100 + rank),
                                   .rank = rank,
                                   .job_size = ranks,
                                   .command = {"app"},
                                   .start_time = 1'000'000'000 + below(3000) * kMillisecond,
                                   .rate = 100,
                                   .events = {"faults", "cycles"},
                                   .cpu_at_start = 5e6,
                                   .step = 7,
                                   .loading_cost = 1e6});
            process.add_modules({{1, "/gone/app", "\x12"}, {2, "/gone/libmpi.so.40", "\x34"}});
            double cpu = rank == 3 ? 0.5e9 * seconds_ : 0;
            for (uint32_t serial = 0; serial < 3; ++serial) cpu += add_thread(process, rank, serial);
            if (rank != 1) process.end({.time = seconds_ * 1e9, .cpu = cpu + 5e6});
        }
    }

    [[nodiscard]] double seconds() const { return seconds_; }

private:
    using Measure = format::Measure;

    uint32_t below(uint32_t limit) { return random_() % limit; }

    MadeUpProcess::Sample sample_at(double nanoseconds) {
        MadeUpProcess::Sample sample{.key = {.slice = static_cast<uint16_t>(format::Slices::at(nanoseconds))}};
        if (below(4) == 0) sample.frames.push_back(format::Frame::of(2, 0x100));
        // Some code runs only late.
        const uint32_t variety = nanoseconds > seconds_ * 0.5e9 ? 4 : 2;
        for (uint32_t depth = 1 + below(2); depth > 0; --depth)
            sample.frames.push_back(format::Frame::of(1, 0x1000 * (1 + below(variety))));
        sample.frames.push_back(format::Frame::of(1, 0x10));
        sample.key.region = below(3) == 0 ? 1 : 0;
        if (in_teams_ && below(8) == 0) sample.key.openmp = static_cast<uint8_t>(format::OpenMpState::barrier);
        return sample;
    }

    /// Gives its CPU time.
    double add_thread(MadeUpProcess& process, uint32_t rank, uint32_t serial) {
        const double life = seconds_ * 1e9 * (serial == 0 ? 1 : 0.8);
        records::Thread thread{.serial = serial,
                               .tid = static_cast<int>(1000 + 10 * rank + serial),
                               .start = serial == 0 ? 0 : seconds_ * 0.1e9};
        thread.last_seen = thread.start + life;
        if (in_teams_) thread.openmp_number = serial;
        // A thread's last row says that it has ended, and its samples can still fill several batches.
        if (serial != 0) thread.flags = format::thread_ended;
        process.set_thread(serial, thread);

        // The last thread of a pool works only at first, and so is no part of it.
        const double busy = serial == 2 && !in_teams_ ? 0.2 : 1;
        const bool is_audited = below(2) == 0;
        const bool hides_from_tick = is_audited && below(4) == 0;
        const bool counts_backwards = below(4) == 0;
        const auto weight = static_cast<int64_t>(life * busy / samples_ / 4 / format::kTimeUnit);
        for (uint32_t i = 0; i < samples_; ++i) {
            MadeUpProcess::Sample sample = sample_at(thread.start + life * busy * i / samples_);
            MadeUpProcess::Sample other = sample;
            sample.value = (weight + below(weight)) * format::kTimeUnit;
            sample.key.measure = is_audited ? Measure::audited : Measure::cpu;
            sample.deltas = {below(3), int64_t{below(1000)} - (counts_backwards ? 300 : 0)};
            process.add(serial, sample);
            thread.cpu += static_cast<double>(sample.value);

            other.key.measure =
                std::array{Measure::audit, Measure::off_cpu, Measure::overflow, Measure::paused}[below(4)];
            other.value = other.key.measure == Measure::overflow ? 10
                          : other.key.measure == Measure::audit  ? 4 * sample.value
                                                                 : weight * format::kTimeUnit;
            if (other.key.measure == Measure::paused) thread.cpu += static_cast<double>(other.value);
            if (other.key.measure == Measure::overflow) other.frames.resize(1);
            if (other.key.measure == Measure::audit && hides_from_tick) other.frames[0] = format::Frame::of(1, 0x9000);
            if (other.key.measure != Measure::audit || is_audited) process.add(serial, other);
        }
        // Either the samples are fitted to the clock, or much is unattributed.
        thread.cpu *= below(2) == 0 ? 0.99 : 1.3;
        thread.events = {{4.0 * samples_, format::event_counted | format::event_overflows},
                         {600.0 * samples_, format::event_counted}};
        process.set_thread(serial, thread);
        return thread.cpu;
    }

    std::mt19937 random_;
    double seconds_;
    uint32_t samples_;
    bool in_teams_;
};

}  // namespace strobo::test

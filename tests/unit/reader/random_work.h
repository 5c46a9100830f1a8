#pragma once
// A seeded stream of samples, and a way to compare what was written with what is read.

#include <random>

#include "offline/records/recording.h"
#include "tests/support/made_up_process.h"

namespace strobo::test {

/// The sanitized build is far slower, and does this many times fewer rounds. The ordinary build does them all.
#ifndef __has_feature
constexpr unsigned kThinning = 1;
#elif __has_feature(address_sanitizer)
constexpr unsigned kThinning = 10;
#else
constexpr unsigned kThinning = 1;
#endif

/// Samples and value, by a hash of thread, key and stack.
using Ledger = std::map<uint64_t, std::pair<uint64_t, int64_t>>;

class RandomWork {
public:
    static constexpr uint32_t kTables = 3;

    explicit RandomWork(unsigned seed);

    [[nodiscard]] const records::Header& header() const { return header_; }
    /// Makes up one more sample, and gives it to `process`.
    void step(MadeUpProcess& process) { step(&process); }
    /// What the first `count` steps from that seed add up to.
    static Ledger ledger(unsigned seed, uint64_t count);

private:
    /// Without a process, the sample goes into the ledger.
    void step(MadeUpProcess* process);
    uint32_t below(uint32_t limit) { return random_() % limit; }
    MadeUpProcess::Sample make_sample();

    std::mt19937 random_;
    records::Header header_;
    uint32_t variety_, depth_;
    std::optional<uint64_t> serials_[kTables];
    uint64_t next_serial_ = 0, steps_ = 0;
    Ledger ledger_;
};

/// A file that has at most one process, with the file's warnings.
struct OnlyProcess : records::Recording {
    std::vector<std::string> warnings;
};

template <typename... Files>
OnlyProcess read_only_process(Files&&... files) {
    records::Recordings read = records::read_recordings(std::forward<Files>(files)...);
    if (read.processes.size() > 1) throw std::runtime_error("the file has several processes");
    return {read.processes.empty() ? records::Recording{} : std::move(read.processes[0]), std::move(read.warnings)};
}

Ledger ledger_of(const records::Recording& recording);
/// Those of time, not of events.
uint64_t samples_in(const records::Recording& recording);

}  // namespace strobo::test

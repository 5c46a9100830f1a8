#pragma once
// Opens each event at the first source that has it, and reads them all.

#include <sys/resource.h>

#include <chrono>
#include <set>

#include "offline/stat/busy_time.h"
#include "offline/stat/one_moment.h"
#include "offline/stat/register_source.h"
#include "runtime/hosted/exact_counts/perf_channels.h"

namespace strobo::stat {

using Clock = std::chrono::steady_clock;

enum class Sources : uint8_t {
    automatic,  ///< perf_event, and then registers that need only be read.
    perf,
    msr,  ///< Registers, programmed where need be, and perf_event for what has none.
};

struct Setup {
    std::vector<exact::Wanted> wanted;
    Sources sources = Sources::automatic;
    /// A process that is about to exec, to count that instead of the CPUs.
    std::optional<int> program;
    bool series = false;  ///< Readings will be taken while the program runs.
    bool uncore = true;   ///< False where another rank counts the sockets.
};

struct Snapshot {
    Clock::time_point time;
    std::vector<std::optional<perf::Reading>> readings;  ///< By channel.
    std::map<int, Ticks> ticks;
};

class Session {
public:
    /// Throws, naming each source that was tried, if an event that was named or a whole set can't be counted.
    explicit Session(Setup setup);

    [[nodiscard]] const std::vector<exact::Wanted>& wanted() const { return setup_.wanted; }
    [[nodiscard]] bool counts_program() const { return setup_.program.has_value(); }
    [[nodiscard]] const machine::Topology& topology() const { return topology_; }
    [[nodiscard]] std::span<const exact::Channel> channels() const { return channels_; }
    [[nodiscard]] bool user_mode_only() const { return modes_ == perf::Modes::user; }
    /// The event has no channel: its count is in the ended program's usage.
    [[nodiscard]] bool from_usage(size_t event) const;
    /// Such as "perf_event" and "/dev/cpu/msr_batch".
    [[nodiscard]] std::vector<std::string> source_names() const;
    /// Why the event is not counted: a line for each source that was tried. Empty if it is.
    [[nodiscard]] std::string problem(size_t event) const;

    /// Call it at least every `msr::Meter::kPollPeriod`.
    Snapshot take();

private:
    void open_perf(size_t event);
    void open_registers(const std::vector<size_t>& candidates);
    void refuse_gaps() const;
    void drop_withheld(Snapshot& snapshot);

    Setup setup_;
    machine::Topology topology_ = machine::read_topology();
    perf::Modes modes_;
    exact::PerfChannels perf_;
    perf::Counter first_faults_;
    std::optional<RegisterSource> registers_;
    std::vector<exact::Channel> channels_;
    std::vector<bool> from_usage_;
    std::map<size_t, std::string> perf_failures_;
    std::set<size_t> withheld_;
    OneMoment<Clock> one_moment_;
    bool begun_ = false;
};

}  // namespace strobo::stat

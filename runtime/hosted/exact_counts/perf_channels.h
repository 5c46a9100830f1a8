#pragma once

#include <optional>
#include <vector>

#include "runtime/hosted/events/event.h"
#include "runtime/hosted/exact_counts/channel.h"
#include "runtime/safe/perf/counter.h"

namespace strobo::exact {

/// Where events are counted. Uncore events count their sockets whatever this says.
struct Target {
    enum class Kind : uint8_t {
        this_thread,
        program,  ///< `pid` from its next exec on, with its threads and children.
        cpus,
    };
    Kind kind = Kind::this_thread;
    perf::Modes modes = perf::Modes::user;
    int pid = 0;
    std::vector<int> cpus;
};

/// Open perf events.
class PerfChannels {
public:
    /// Opens all of the event's channels or none, and then says why, as "CAUSE; WAY OUT".
    std::optional<events::EventError> add(size_t index, const events::Event& event, const Target& target);

    [[nodiscard]] std::span<const Channel> channels() const { return channels_; }
    [[nodiscard]] size_t size() const noexcept { return counters_.size(); }
    [[nodiscard]] std::optional<perf::Reading> read(size_t channel) const noexcept { return counters_[channel].read(); }
    /// Call it in a forked child before the destructor.
    void forget_pages() noexcept;

private:
    std::optional<events::EventError> add_term(const Channel& model, const events::Term& term, const Target& target);
    int open(Channel channel, const perf::Encoding& encoding, const Target& target);

    std::vector<Channel> channels_;
    std::vector<perf::Counter> counters_;
};

}  // namespace strobo::exact

#pragma once

#include "collector/python/steady_variables.h"
#include "collector/sampling/round_watch.h"
#include "collector/system/architecture.h"
#include "collector/system/memory.h"

namespace strobo::collector {

/// Shows a RoundWatch the registers, the stack and the Python variables that each tick finds. Signal-safe, for whoever
/// holds the thread's claim; zeroed memory is valid to start.
class RoundProbe {
public:
    struct Moment {
        Nanoseconds now, cpu;
        long clock_readings;  ///< The program's, so far.
    };

    /// `stack` is the thread's own.
    void look(const Registers& registers, AddressRange stack, Moment moment, Nanoseconds tick) noexcept;
    [[nodiscard]] Nanoseconds doubtful_cpu() const noexcept { return doubtful_cpu_; }
    /// Where a task-clock can stand in, the time found in step is no doubt but a finding. Gives what is new of it.
    Nanoseconds take_finding() noexcept;
    /// Where an audit watches over the tick too, a thread is looked at less often.
    [[nodiscard]] bool is_due_beside_audit(Nanoseconds cpu) const noexcept;
    /// Gives its memory back, and keeps the doubt.
    void release() noexcept;

private:
    struct Watches {
        RoundWatch rounds;
        python::SteadyVariables variables;
        Nanoseconds on_unseen_clock, unseen_clock_until;  ///< In CPU time.
    };

    void add_variables(RoundWatch::Sighting& sighting, Moment moment) noexcept;

    Watches* watches_;  ///< Mapped when first needed, since they take several pages.
    long clock_readings_;
    Nanoseconds last_reading_seen_, last_look_, doubtful_cpu_, taken_;
};

}  // namespace strobo::collector

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "offline/stat/msr/meter.h"
#include "offline/stat/msr/programmed_pmu.h"
#include "runtime/hosted/exact_counts/channel.h"
#include "runtime/hosted/exact_counts/wanted.h"
#include "runtime/hosted/machine/machine.h"

namespace strobo::stat {

/// Counts events on every CPU through the model-specific registers.
class RegisterSource {
public:
    /// Takes those of the `candidates`, which are indexes into `wanted`, that have a register. Without
    /// `may_write`, those are the clocks and the energy alone. With it, throws a Refusal if the PMU can't be had.
    RegisterSource(const std::vector<exact::Wanted>& wanted, const std::vector<size_t>& candidates,
                   const machine::Topology& topology, bool may_write);
    RegisterSource(const RegisterSource&) = delete;
    RegisterSource& operator=(const RegisterSource&) = delete;
    ~RegisterSource() = default;

    [[nodiscard]] std::string name() const { return device_->name(); }
    [[nodiscard]] std::span<const exact::Channel> channels() const { return channels_; }
    /// Why each candidate that was tried is not counted, or is no longer.
    [[nodiscard]] const std::map<size_t, std::string>& failures() const { return failures_; }

    /// A reading for each channel. Call it at least every `Meter::kPollPeriod`.
    std::vector<std::optional<perf::Reading>> read();

private:
    void choose_registers(const std::vector<exact::Wanted>& wanted, const std::vector<size_t>& candidates,
                          bool may_write);
    void open_device(const std::vector<unsigned>& cpus);
    void program_counters(const std::vector<unsigned>& cpus);
    [[nodiscard]] std::string fault_of(msr::Address address, unsigned cpu) const;
    void add_channels(const machine::Topology& topology);

    msr::Processor processor_ = msr::Processor::here();
    std::map<size_t, msr::Address> free_running_;
    /// For each event of the core, its terms as indexes into `core_events_`, with their weights.
    std::map<size_t, std::vector<std::pair<size_t, double>>> programmed_;
    std::vector<msr::CoreEvent> core_events_;
    std::map<size_t, std::string> failures_;
    std::optional<msr::Device> device_;
    std::optional<msr::ProgrammedPmu> pmu_;
    std::optional<msr::Meter> meter_;
    std::vector<exact::Channel> channels_;
};

}  // namespace strobo::stat

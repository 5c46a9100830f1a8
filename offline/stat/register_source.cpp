#include "offline/stat/register_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "runtime/hosted/machine/text.h"

namespace strobo::stat {
namespace {

std::optional<msr::Address> free_running_register(const std::string& name, const msr::Processor& processor) {
    if (name == exact::kTscEvent) return msr::kTsc;
    if (name == exact::kAperfEvent) return msr::kAperf;
    if (name == exact::kMperfEvent) return msr::kMperf;
    if (name == exact::kPackageEnergyEvent) return processor.package_energy();
    if (name == exact::kDramEnergyEvent) return processor.dram_energy();
    return std::nullopt;
}

bool counts_on_core(const exact::Wanted& wanted) {
    return !wanted.unresolved && wanted.event.terms.front().parts.front().encoding.on_core;
}

/// Throws a Refusal if no selector can say it.
msr::CoreEvent core_event_of(const events::Term& term, const msr::Processor& processor) {
    if (!processor.has_counters) {
        throw msr::Refusal(
            "this CPU shows no counters; use a physical machine or turn on the hypervisor's virtual PMU.");
    }
    if (term.parts.size() > 1 || term.partial) {
        throw msr::Refusal("the kinds of core of a hybrid CPU differ; leave out '--source msr'.");
    }
    const perf::Encoding& encoding = term.parts.front().encoding;
    if (encoding.config1 != 0 || encoding.config2 != 0) {
        throw msr::Refusal("it needs a register beyond its selector; leave out '--source msr'.");
    }
    std::optional<uint64_t> code = encoding.config;
    if (encoding.type == PERF_TYPE_HARDWARE) code = msr::architectural_event(processor, encoding.config);
    if (!code || encoding.type == PERF_TYPE_HW_CACHE) {
        throw msr::Refusal("only the kernel knows what this name stands for; give a preset, native or raw name.");
    }
    return {*code, encoding.modes != perf::Modes::kernel, encoding.modes != perf::Modes::user};
}

}  // namespace

RegisterSource::RegisterSource(const std::vector<exact::Wanted>& wanted, const std::vector<size_t>& candidates,
                               const machine::Topology& topology, bool may_write) {
    if (processor_.vendor == msr::Processor::Vendor::other) {
        if (may_write) throw msr::Refusal("'--source msr' needs an Intel or AMD CPU. Leave the option out.");
        return;
    }
    choose_registers(wanted, candidates, may_write);
    if (free_running_.empty() && programmed_.empty()) return;
    std::vector<unsigned> cpus;
    cpus.reserve(topology.cpus.size());
    for (const machine::Cpu& cpu : topology.cpus) cpus.push_back(cpu.number);
    open_device(cpus);
    if (!device_) return;
    if (!programmed_.empty()) program_counters(cpus);
    add_channels(topology);
}

void RegisterSource::choose_registers(const std::vector<exact::Wanted>& wanted, const std::vector<size_t>& candidates,
                                      bool may_write) {
    for (const size_t index : candidates) {
        const events::Event& event = wanted[index].event;
        if (const auto address = free_running_register(machine::lower_case(event.name), processor_)) {
            free_running_[index] = *address;
        }
        if (!may_write || !counts_on_core(wanted[index])) continue;
        try {
            std::vector<std::pair<size_t, double>> terms;
            for (const events::Term& term : event.terms) {
                const msr::CoreEvent core_event = core_event_of(term, processor_);
                const size_t place = std::ranges::find(core_events_, core_event) - core_events_.begin();
                if (place == core_events_.size()) core_events_.push_back(core_event);
                terms.emplace_back(place, term.weight);
            }
            programmed_[index] = terms;
        } catch (const msr::Refusal& refusal) {
            failures_[index] = refusal.what();
        }
    }
}

void RegisterSource::open_device(const std::vector<unsigned>& cpus) {
    const bool writes = !programmed_.empty();
    std::vector<msr::Address> needed;
    if (writes) needed = msr::ProgrammedPmu::registers(processor_);
    for (const auto& [index, address] : free_running_) {
        needed.push_back(address);
        if (msr::is_energy(address)) needed.push_back(processor_.energy_unit());
    }
    try {
        device_ =
            msr::Device::choose(cpus, writes ? msr::Device::Mode::read_write : msr::Device::Mode::read_only, needed);
    } catch (const msr::Refusal& refusal) {
        if (writes) throw msr::Refusal(fmt::format("no device gives access to the registers:\n{}", refusal.what()));
        for (const auto& [index, address] : free_running_) failures_[index] = refusal.what();
    }
}

void RegisterSource::program_counters(const std::vector<unsigned>& cpus) {
    pmu_.emplace(*device_, processor_, cpus, core_events_);
    for (const auto& [index, terms] : programmed_) {
        for (const auto& [core_event, weight] : terms) {
            const auto counter = pmu_->counter_of(core_event);
            if (!counter) failures_[index] = pmu_->shortage(core_event);
            if (counter && device_->unreadable().contains(*counter))
                failures_[index] = device_->unreadable().at(*counter);
        }
    }
}

std::string RegisterSource::fault_of(msr::Address address, unsigned cpu) const {
    const auto& unreadable = device_->unreadable();
    if (unreadable.contains(address)) return unreadable.at(address);
    if (msr::is_energy(address) && unreadable.contains(processor_.energy_unit())) {
        return unreadable.at(processor_.energy_unit());
    }
    // These have run since the machine started. Hypervisors answer 0 for registers that they don't have.
    if (device_->read_one(cpu, address) != 0) return {};
    return fmt::format("{}: register {} stays at 0, so the CPU or the hypervisor doesn't have it.", device_->name(),
                       msr::describe(address));
}

void RegisterSource::add_channels(const machine::Topology& topology) {
    std::vector<msr::Access> registers;
    const auto add = [&](exact::Channel channel, msr::Address address) {
        std::set<int> sockets;
        for (const machine::Cpu& cpu : topology.cpus) {
            if (channel.uncore && !sockets.insert(cpu.socket).second) continue;
            channel.cpu = cpu.number;
            channels_.push_back(channel);
            registers.push_back({static_cast<unsigned>(cpu.number), address});
        }
    };
    const auto first_cpu = static_cast<unsigned>(topology.cpus.front().number);
    for (const auto& [index, address] : free_running_) {
        if (std::string fault = fault_of(address, first_cpu); !fault.empty()) {
            failures_[index] = std::move(fault);
        } else if (msr::is_energy(address)) {
            const uint64_t unit = device_->read_one(first_cpu, processor_.energy_unit());
            add({.event = index, .weight = processor_.joules_per_step(address, unit), .uncore = true, .box = "power"},
                address);
        } else {
            add({.event = index}, address);
        }
    }
    for (const auto& [index, terms] : programmed_) {
        for (size_t term = 0; term < terms.size() && !failures_.contains(index); term++) {
            add({index, term, terms[term].second}, *pmu_->counter_of(terms[term].first));
        }
    }
    meter_.emplace(*device_, std::move(registers));
}

std::vector<std::optional<perf::Reading>> RegisterSource::read() {
    std::vector<std::optional<perf::Reading>> readings(channels_.size());
    if (channels_.empty()) return readings;
    try {
        meter_->poll();
        if (const std::string disturbance = pmu_ ? pmu_->disturbance() : ""; !disturbance.empty()) {
            for (const auto& [index, terms] : programmed_) failures_.emplace(index, disturbance);
        }
    } catch (const msr::Refusal& refusal) {
        for (const exact::Channel& channel : channels_) failures_.emplace(channel.event, refusal.what());
    }
    const auto time = static_cast<uint64_t>(std::chrono::nanoseconds(meter_->polled().time_since_epoch()).count());
    for (size_t index = 0; index < channels_.size(); index++) {
        const std::optional<uint64_t> total = meter_->total(index);
        if (!total) failures_.emplace(channels_[index].event, "its register was reset, or went unread for too long.");
        if (!failures_.contains(channels_[index].event)) readings[index] = {*total, time, time};
    }
    return readings;
}

}  // namespace strobo::stat

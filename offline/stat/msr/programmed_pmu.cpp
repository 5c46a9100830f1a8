#include "offline/stat/msr/programmed_pmu.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <bit>

#include "offline/stat/msr/counter_placement.h"

namespace strobo::msr {
namespace {

constexpr uint64_t kCountUser = 1U << 16;
constexpr uint64_t kCountKernel = 1U << 17;
constexpr uint64_t kInterrupt = 1U << 20;
constexpr uint64_t kEnable = 1U << 22;
constexpr unsigned kFixedFieldBits = 4;
constexpr unsigned kFirstFixedEnableBit = 32;
/// The two enabling bits of each fixed counter's field.
constexpr uint64_t kFixedEnables = 0x3333'3333'3333'3333;

/// AMD's event 0xFFF, which joins an odd counter to the one before it.
constexpr uint64_t kMergeEvent = 0xF'0000'00FF;

constexpr uint64_t kInstructions = 0xC0;
constexpr uint64_t kIntelCycles = 0x3C;
/// Linux's code for what only the third fixed counter counts.
constexpr uint64_t kIntelReferenceCycles = 0x300;
constexpr std::array<uint64_t, intel::kMostFixedCounters> kFixedEvents{kInstructions, kIntelCycles,
                                                                       kIntelReferenceCycles};

bool is_intel(const Processor& processor) { return processor.vendor == Processor::Vendor::intel; }

/// libpfm4 names the first two fixed counters by codes that no selector knows.
CoreEvent with_selectable_code(const Processor& processor, CoreEvent event) {
    if (is_intel(processor) && event.code == 0x100) event.code = kInstructions;
    if (is_intel(processor) && event.code == 0x200) event.code = kIntelCycles;
    return event;
}

uint64_t selector_for(const CoreEvent& event) {
    const uint64_t modes = (event.user ? kCountUser : 0) | (event.kernel ? kCountKernel : 0);
    return (event.code & ~(kCountUser | kCountKernel | kInterrupt)) | modes;
}

struct Reach {
    unsigned counters = 0;
    std::string refusal;  ///< Of the next counter's registers, if the CPU may have one.
};

Reach general_counters_in_reach(const Device& device, const Processor& processor) {
    const auto& unreadable = device.unreadable();
    for (unsigned index = 0; index < processor.most_general_counters(); index++) {
        for (const Address address : {processor.selector(index), processor.counter(index)}) {
            if (unreadable.contains(address)) return {index, unreadable.at(address)};
        }
    }
    return {processor.most_general_counters()};
}

std::string shortage_text(const CounterNeed& need, const Reach& reach) {
    if (need.allowed == 0)
        return "no general counter can count it, and strobo sets no other; leave out '--source msr'.";
    const auto usable = static_cast<unsigned>(std::popcount(need.allowed & ((1U << reach.counters) - 1)));
    std::string cause = fmt::format("the {} general counters in reach are taken", reach.counters);
    if (need.merged) {
        cause = fmt::format("it needs a pair of the {} general counters in reach, none is free", reach.counters);
    } else if (usable < reach.counters) {
        cause = fmt::format("only {} of the {} general counters in reach can count it, none is free", usable,
                            reach.counters);
    }
    return cause + ", and registers can't be multiplexed. Count fewer events in one run." +
           (reach.refusal.empty() ? "" : " " + reach.refusal);
}

std::vector<Access> on_each(std::span<const unsigned> cpus, const std::vector<Address>& addresses) {
    std::vector<Access> accesses;
    for (const unsigned cpu : cpus) {
        for (const Address address : addresses) accesses.push_back({cpu, address});
    }
    return accesses;
}

}  // namespace

std::optional<uint64_t> architectural_event(const Processor& processor, uint64_t config) {
    const bool intel = is_intel(processor);
    switch (config) {
        case PERF_COUNT_HW_INSTRUCTIONS:
            return kInstructions;
        case PERF_COUNT_HW_CPU_CYCLES:
            return intel ? kIntelCycles : 0x76;
        case PERF_COUNT_HW_BRANCH_INSTRUCTIONS:
            return intel ? 0xC4 : 0xC2;
        case PERF_COUNT_HW_BRANCH_MISSES:
            return intel ? 0xC5 : 0xC3;
        case PERF_COUNT_HW_REF_CPU_CYCLES:
            return intel ? std::optional(kIntelReferenceCycles) : std::nullopt;
        case PERF_COUNT_HW_CACHE_REFERENCES:
            return intel ? std::optional(0x4F2E) : std::nullopt;
        case PERF_COUNT_HW_CACHE_MISSES:
            return intel ? std::optional(0x412E) : std::nullopt;
        default:
            return {};
    }
}

std::vector<Address> ProgrammedPmu::registers(const Processor& processor) {
    std::vector<Address> addresses;
    for (unsigned index = 0; index < processor.most_general_counters(); index++) {
        addresses.insert(addresses.end(), {processor.selector(index), processor.counter(index)});
    }
    if (processor.has_global_control) addresses.push_back(processor.global_control());
    if (!is_intel(processor)) return addresses;
    addresses.push_back(intel::kFixedControl);
    for (unsigned index = 0; index < kFixedEvents.size(); index++) {
        addresses.push_back(intel::kFirstFixedCounter + index);
    }
    return addresses;
}

ProgrammedPmu::ProgrammedPmu(const Device& device, const Processor& processor, std::span<const unsigned> cpus,
                             std::span<const CoreEvent> events)
    : device_(device) {
    assign(processor, events);
    refuse_if_in_use(processor, cpus);

    std::vector<Address> controls;
    for (const auto& [address, setting] : settings_) controls.push_back(address);
    std::vector<Access> found = on_each(cpus, controls);
    device.read(found);
    written_ = found;
    for (Access& access : written_) {
        const auto [bits, mask] = settings_.at(access.address);
        access.value = (access.value & ~mask) | bits;
    }
    // Linux leaves the global control enabled, and an allowlist need not make that writable.
    std::vector<Access> changes;
    std::vector<Access> originals;
    for (size_t index = 0; index < found.size(); index++) {
        if (found[index].value == written_[index].value) continue;
        changes.push_back(written_[index]);
        originals.push_back(found[index]);
    }
    saved_.emplace(device, std::move(originals));
    device.write(changes);
    // msr-safe silently drops the bits outside a write mask, and a hypervisor may drop the whole write.
    if (const auto dropped = first_difference()) {
        throw Refusal(fmt::format(
            "{}: register {} did not keep the value 0x{:X}. The allowlist's write mask is too narrow, or a hypervisor "
            "ignores the register; an administrator can change either.",
            device.name(), describe(dropped->address), dropped->value));
    }
}

void ProgrammedPmu::set(Address address, uint64_t bits, uint64_t mask) {
    settings_[address].bits |= bits;
    settings_[address].mask |= mask;
}

void ProgrammedPmu::enable(const Processor& processor, unsigned bit) {
    if (processor.has_global_control) set(processor.global_control(), uint64_t{1} << bit, uint64_t{1} << bit);
}

void ProgrammedPmu::select(const Processor& processor, unsigned counter, uint64_t selector) {
    set(processor.selector(counter), selector | kEnable, ~uint64_t{0});
    enable(processor, counter);
}

bool ProgrammedPmu::assign_fixed(const Processor& processor, size_t index, const CoreEvent& event) {
    const auto fixed = static_cast<unsigned>(std::ranges::find(kFixedEvents, event.code) - kFixedEvents.begin());
    if (!is_intel(processor) || fixed == kFixedEvents.size()) return false;
    if (std::ranges::count(counters_, intel::kFirstFixedCounter + fixed) > 0) return false;
    const unsigned shift = fixed * kFixedFieldBits;
    set(intel::kFixedControl, ((event.user ? 2U : 0U) | (event.kernel ? 1U : 0U)) << shift, 0xFU << shift);
    enable(processor, kFirstFixedEnableBit + fixed);
    counters_[index] = intel::kFirstFixedCounter + fixed;
    return true;
}

void ProgrammedPmu::assign(const Processor& processor, std::span<const CoreEvent> events) {
    const Reach reach = general_counters_in_reach(device_, processor);
    counters_.resize(events.size());
    // The events that go on general counters. A later one may move the earlier ones, but never pushes one out.
    std::vector<std::pair<size_t, CoreEvent>> general;
    std::vector<CounterNeed> needs;
    for (size_t index = 0; index < events.size(); index++) {
        const CoreEvent event = with_selectable_code(processor, events[index]);
        if (assign_fixed(processor, index, event)) continue;
        needs.push_back(counter_need(processor, event.code));
        if (!place_on_counters(needs, reach.counters).empty()) {
            general.emplace_back(index, event);
            continue;
        }
        shortages_[index] = shortage_text(needs.back(), reach);
        needs.pop_back();
    }
    const std::vector<unsigned> places = place_on_counters(needs, reach.counters);
    for (size_t at = 0; at < places.size(); at++) {
        const auto& [index, event] = general[at];
        select(processor, places[at], selector_for(event));
        if (needs[at].merged) select(processor, places[at] + 1, kMergeEvent);
        counters_[index] = processor.counter(places[at]);
    }
}

void ProgrammedPmu::refuse_if_in_use(const Processor& processor, std::span<const unsigned> cpus) const {
    std::vector<Address> controls;
    for (unsigned index = 0; index < processor.most_general_counters(); index++) {
        if (!device_.unreadable().contains(processor.selector(index))) controls.push_back(processor.selector(index));
    }
    if (is_intel(processor)) controls.push_back(intel::kFixedControl);
    std::vector<Access> accesses = on_each(cpus, controls);
    device_.read(accesses);
    for (const Access& access : accesses) {
        if ((access.value & (access.address == intel::kFixedControl ? kFixedEnables : kEnable)) == 0) continue;
        throw Refusal(fmt::format(
            "the PMU is in use: register {} of CPU {} holds 0x{:X}. Stop the tool that is counting. If it is the "
            "kernel's watchdog, an administrator can run 'sysctl kernel.nmi_watchdog=0'.",
            describe(access.address), access.cpu, access.value));
    }
}

std::optional<Access> ProgrammedPmu::first_difference() const {
    std::vector<Access> now = written_;
    device_.read(now);
    for (size_t index = 0; index < now.size(); index++) {
        const Access& wanted = written_[index];
        if (((now[index].value ^ wanted.value) & settings_.at(wanted.address).mask) != 0) return wanted;
    }
    return {};
}

std::string ProgrammedPmu::disturbance() const {
    const auto changed = first_difference();
    if (!changed) return {};
    return fmt::format("something else changed register {} of CPU {} during the run. Run one counting tool at a time.",
                       describe(changed->address), changed->cpu);
}

}  // namespace strobo::msr

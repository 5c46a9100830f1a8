#include "offline/msr/programmed_pmu.h"

#include <fmt/core.h>
#include <linux/perf_event.h>

#include <algorithm>
#include <array>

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

constexpr uint64_t kInstructions = 0xC0;
constexpr uint64_t kIntelCycles = 0x3C;
/// Linux's code for what only the third fixed counter counts.
constexpr uint64_t kIntelReferenceCycles = 0x300;
constexpr std::array<uint64_t, intel::kMostFixedCounters> kFixedEvents{kInstructions, kIntelCycles,
                                                                       kIntelReferenceCycles};

bool is_intel(const Processor& processor) { return processor.vendor == Processor::Vendor::intel; }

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

void ProgrammedPmu::assign(const Processor& processor, std::span<const CoreEvent> events) {
    const auto& unreadable = device_.unreadable();
    unsigned available = 0;
    for (; available < processor.most_general_counters(); available++) {
        auto refused = unreadable.find(processor.selector(available));
        if (refused == unreadable.end()) refused = unreadable.find(processor.counter(available));
        if (refused == unreadable.end()) continue;
        shortage_ = " " + refused->second;
        break;
    }
    shortage_.insert(0, fmt::format("the {} general counters in reach are taken, and registers can't be multiplexed. "
                                    "Count fewer events in one run.",
                                    available));

    const auto set = [&](Address address, uint64_t bits, uint64_t mask) {
        settings_[address].bits |= bits;
        settings_[address].mask |= mask;
    };
    const auto enable = [&](unsigned bit) {
        if (processor.has_global_control) set(processor.global_control(), uint64_t{1} << bit, uint64_t{1} << bit);
    };
    unsigned next = 0;
    for (const CoreEvent& event : events) {
        const auto fixed = static_cast<unsigned>(std::ranges::find(kFixedEvents, event.code) - kFixedEvents.begin());
        const bool has_fixed = is_intel(processor) && fixed < kFixedEvents.size();
        if (has_fixed && std::ranges::count(counters_, intel::kFirstFixedCounter + fixed) == 0) {
            const unsigned shift = fixed * kFixedFieldBits;
            set(intel::kFixedControl, ((event.user ? 2U : 0U) | (event.kernel ? 1U : 0U)) << shift, 0xFU << shift);
            enable(kFirstFixedEnableBit + fixed);
            counters_.emplace_back(intel::kFirstFixedCounter + fixed);
        } else if (next < available && !(has_fixed && event.code == kIntelReferenceCycles)) {
            const uint64_t modes = (event.user ? kCountUser : 0) | (event.kernel ? kCountKernel : 0);
            const uint64_t code = event.code & ~(kCountUser | kCountKernel | kInterrupt);
            set(processor.selector(next), code | modes | kEnable, ~uint64_t{0});
            enable(next);
            counters_.emplace_back(processor.counter(next++));
        } else {
            counters_.emplace_back();
        }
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

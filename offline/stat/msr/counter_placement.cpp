#include "offline/stat/msr/counter_placement.h"

#include <algorithm>
#include <initializer_list>

namespace strobo::msr {
namespace {

constexpr uint32_t kAnyCounter = 0xFF;
constexpr uint32_t kFirstFour = 0x0F;
constexpr uint32_t kFirstTwo = 0x03;
constexpr uint32_t kEvenCounters = 0x55;
constexpr uint32_t only(unsigned counter) { return 1U << counter; }

bool is_one_of(unsigned value, std::initializer_list<unsigned> values) { return std::ranges::count(values, value) > 0; }

struct IntelEvent {
    unsigned select, umask;

    [[nodiscard]] bool is(unsigned wanted, std::initializer_list<unsigned> umasks) const {
        return select == wanted && is_one_of(umask, umasks);
    }
    [[nodiscard]] bool between(unsigned first, unsigned last) const { return first <= select && select <= last; }
};

// These are the limits that Linux 6.12 keeps to, by generation of core. Up to Skylake, counters 4 to 7 exist only
// without hyper-threading.

uint32_t counters_on_nehalem(IntelEvent event) {
    return event.between(0x40, 0x43) || is_one_of(event.select, {0x48, 0x4E, 0x51, 0x63}) ? kFirstTwo : kAnyCounter;
}

uint32_t counters_on_westmere(IntelEvent event) {
    if (is_one_of(event.select, {0x60, 0xB3})) return only(0);
    return is_one_of(event.select, {0x51, 0x63}) ? kFirstTwo : kAnyCounter;
}

/// The strictest of what Sandy Bridge, Ivy Bridge, Haswell and Broadwell ask.
uint32_t counters_on_sandy_bridge_to_broadwell(IntelEvent event) {
    constexpr unsigned kPendingL1Misses = 0x08;
    const bool l1_stalls = event.select == 0xA3 && (event.umask & kPendingL1Misses) != 0;
    if (event.select == 0x48 || l1_stalls) return only(2);
    if (event.is(0xC0, {1})) return only(1);
    if (event.select == 0xCD) return only(3);
    return is_one_of(event.select, {0x79, 0x9C, 0xA3}) || event.between(0xD0, 0xD3) ? kFirstFour : kAnyCounter;
}

uint32_t counters_on_sandy_bridge(IntelEvent event) {
    return event.is(0xA3, {2, 6}) ? only(2) : counters_on_sandy_bridge_to_broadwell(event);
}

uint32_t counters_on_skylake(IntelEvent event) {
    if (event.is(0xC0, {1})) return only(1);
    return event.between(0xD0, 0xD2) || is_one_of(event.select, {0xC6, 0xCD}) ? kFirstFour : kAnyCounter;
}

uint32_t counters_on_ice_lake(IntelEvent event) {
    if (event.is(0xC0, {1})) return 0;
    if (event.select == 0xA3) return event.is(0xA3, {0x04, 0x10, 0x14}) ? kAnyCounter : kFirstFour;
    const bool limited = event.between(0x03, 0x0A) || event.between(0x1F, 0x28) || event.select == 0x32 ||
                         event.between(0x48, 0x56) || event.between(0x60, 0x8B) || event.between(0xA8, 0xB0) ||
                         event.between(0xB7, 0xBD) || event.between(0xD0, 0xE6) || event.between(0xEF, 0xF4);
    return limited ? kFirstFour : kAnyCounter;
}

uint32_t counters_on_sapphire_rapids(IntelEvent event) {
    if (event.is(0xA4, {4, 8}) || event.is(0xCD, {2}) || event.select == 0xCE) return only(0);
    if (is_one_of(event.select, {0x2E, 0x3C})) return kAnyCounter;
    return event.select < 0x90 || event.is(0xA3, {1, 2, 8}) || event.between(0xD0, 0xDF) ? kFirstFour : kAnyCounter;
}

uint32_t counters_on_intel(unsigned model, IntelEvent event) {
    // Linux and libpfm4 use these codes for what only the fixed counters and the top-down register count.
    if (event.select == 0) return 0;
    if (is_one_of(model, {0x1A, 0x1E, 0x1F, 0x2E})) return counters_on_nehalem(event);
    if (is_one_of(model, {0x25, 0x2C, 0x2F})) return counters_on_westmere(event);
    if (is_one_of(model, {0x2A, 0x2D})) return counters_on_sandy_bridge(event);
    if (is_one_of(model, {0x3A, 0x3E, 0x3C, 0x3F, 0x45, 0x46, 0x3D, 0x47, 0x4F, 0x56})) {
        return counters_on_sandy_bridge_to_broadwell(event);
    }
    if (is_one_of(model, {0x4E, 0x55, 0x5E, 0x8E, 0x9E, 0xA5, 0xA6})) return counters_on_skylake(event);
    if (is_one_of(model, {0x6A, 0x6C, 0x7D, 0x7E, 0x8C, 0x8D, 0xA7})) return counters_on_ice_lake(event);
    // Xeon Phi and the Atom servers have no limits.
    if (is_one_of(model, {0x57, 0x85, 0x4D, 0x5F, 0x86, 0xAF, 0xB6})) return kAnyCounter;
    // Also Emerald Rapids and Granite Rapids, and the best guess for a later model.
    return counters_on_sapphire_rapids(event);
}

// NOLINTNEXTLINE(misc-no-recursion): each level takes one of at most eight counters
bool place_from(std::span<const CounterNeed> needs, uint32_t free, std::vector<unsigned>& places) {
    if (places.size() == needs.size()) return true;
    const CounterNeed& need = needs[places.size()];
    for (unsigned counter = 0; free >> counter != 0; counter++) {
        const uint32_t taken = need.merged ? only(counter) | only(counter + 1) : only(counter);
        if ((need.allowed & only(counter)) == 0 || (free & taken) != taken) continue;
        places.push_back(counter);
        if (place_from(needs, free & ~taken, places)) return true;
        places.pop_back();
    }
    return false;
}

}  // namespace

CounterNeed counter_need(const Processor& processor, uint64_t code) {
    if (processor.vendor == Processor::Vendor::intel) {
        const IntelEvent event{static_cast<uint8_t>(code), static_cast<uint8_t>(code >> 8)};
        return {counters_on_intel(processor.model, event)};
    }
    constexpr uint64_t kSelectBits = 0xF'0000'00FF;
    constexpr uint64_t kRetiredFlops = 0x003;
    const bool before_zen = is_one_of(processor.family, {0x15, 0x16});
    if (!before_zen && (code & kSelectBits) == kRetiredFlops) return {kEvenCounters, true};
    return {kAnyCounter};
}

std::vector<unsigned> place_on_counters(std::span<const CounterNeed> needs, unsigned available) {
    std::vector<unsigned> places;
    if (needs.size() <= available) place_from(needs, only(available) - 1, places);
    return places;
}

}  // namespace strobo::msr

#pragma once
// What differs between the vendors' registers.

#include <optional>

#include "offline/stat/msr/registers.h"

namespace strobo::msr {

struct Processor {
    enum class Vendor : uint8_t { other, intel, amd };

    Vendor vendor = Vendor::other;
    unsigned family = 0, model = 0;
    bool has_counters = false;
    bool has_global_control = false;

    /// The first CPU in /proc/cpuinfo.
    static Processor here();

    [[nodiscard]] unsigned most_general_counters() const;
    [[nodiscard]] Address selector(unsigned index) const;
    [[nodiscard]] Address counter(unsigned index) const;
    [[nodiscard]] Address global_control() const;

    [[nodiscard]] Address energy_unit() const;
    [[nodiscard]] Address package_energy() const;
    [[nodiscard]] std::optional<Address> dram_energy() const;
    /// What a step of the energy register `counter` is worth, given the contents of `energy_unit()`.
    [[nodiscard]] double joules_per_step(Address counter, uint64_t unit_register) const;
};

}  // namespace strobo::msr

#pragma once
// The model-specific registers that strobo uses, from volume 4 of Intel's manual and AMD's programming references.

#include <cstdint>
#include <string>

namespace strobo::msr {

using Address = uint32_t;

constexpr Address kTsc = 0x10;
constexpr Address kMperf = 0xE7;
constexpr Address kAperf = 0xE8;

namespace intel {
constexpr Address kFirstCounter = 0xC1;
constexpr Address kFirstSelector = 0x186;
/// Later counters have their registers elsewhere.
constexpr unsigned kMostCounters = 8;
/// Instructions, core cycles and reference cycles.
constexpr Address kFirstFixedCounter = 0x309;
constexpr unsigned kMostFixedCounters = 3;
constexpr Address kFixedControl = 0x38D;
constexpr Address kGlobalControl = 0x38F;
constexpr Address kEnergyUnit = 0x606;
constexpr Address kPackageEnergy = 0x611;
constexpr Address kDramEnergy = 0x619;
}  // namespace intel

namespace amd {
/// Selectors and counters alternate.
constexpr Address kFirstSelector = 0xC0010200;
constexpr Address kFirstCounter = 0xC0010201;
constexpr unsigned kMostCounters = 6;
constexpr Address kGlobalControl = 0xC0000301;
constexpr Address kEnergyUnit = 0xC0010299;
constexpr Address kPackageEnergy = 0xC001029B;
}  // namespace amd

constexpr bool is_energy(Address address) {
    return address == intel::kPackageEnergy || address == intel::kDramEnergy || address == amd::kPackageEnergy;
}

/// The address with the vendor's name for it, such as "0xE8 (IA32_APERF)".
std::string describe(Address address);

}  // namespace strobo::msr

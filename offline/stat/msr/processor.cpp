#include "offline/stat/msr/processor.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <string>

namespace strobo::msr {
namespace {

/// Xeons from Haswell to Ice Lake and Xeon Phi ignore the unit register for DRAM.
constexpr auto kModelsWithFixedDramUnit = std::to_array<unsigned>({0x3F, 0x4F, 0x55, 0x56, 0x57, 0x6A, 0x6C, 0x85});
constexpr int kFixedDramExponent = 16;
/// Silvermont and Airmont give the unit as a multiple of a microjoule.
constexpr auto kModelsWithMicrojoules = std::to_array<unsigned>({0x37, 0x4A, 0x4C, 0x5A});

}  // namespace

Processor Processor::here() {
    Processor processor;
    std::ifstream cpuinfo("/proc/cpuinfo");
    for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
        const std::string value = line.substr(line.find(':') + 1) + ' ';
        const auto says = [&](const char* word) { return value.find(word) != std::string::npos; };
        if (line.starts_with("vendor_id")) {
            if (says("GenuineIntel")) processor.vendor = Vendor::intel;
            if (says("AuthenticAMD") || says("HygonGenuine")) processor.vendor = Vendor::amd;
        } else if (line.starts_with("cpu family")) {
            processor.family = std::strtoul(value.c_str(), nullptr, 10);
        } else if (line.starts_with("model\t")) {
            processor.model = std::strtoul(value.c_str(), nullptr, 10);
        } else if (line.starts_with("flags")) {
            const bool intel = processor.vendor == Vendor::intel;
            processor.has_counters = says(intel ? " arch_perfmon " : " perfctr_core ");
            processor.has_global_control = intel || says(" perfmon_v2 ");
        }
    }
    return processor;
}

unsigned Processor::most_general_counters() const {
    return vendor == Vendor::intel ? intel::kMostCounters : amd::kMostCounters;
}

Address Processor::selector(unsigned index) const {
    return vendor == Vendor::intel ? intel::kFirstSelector + index : amd::kFirstSelector + 2 * index;
}

Address Processor::counter(unsigned index) const {
    return vendor == Vendor::intel ? intel::kFirstCounter + index : amd::kFirstCounter + 2 * index;
}

Address Processor::global_control() const {
    return vendor == Vendor::intel ? intel::kGlobalControl : amd::kGlobalControl;
}

Address Processor::energy_unit() const { return vendor == Vendor::intel ? intel::kEnergyUnit : amd::kEnergyUnit; }

Address Processor::package_energy() const {
    return vendor == Vendor::intel ? intel::kPackageEnergy : amd::kPackageEnergy;
}

std::optional<Address> Processor::dram_energy() const {
    return vendor == Vendor::intel ? std::optional(intel::kDramEnergy) : std::nullopt;
}

double Processor::joules_per_step(Address counter, uint64_t unit_register) const {
    const auto among = [&](const auto& models) {
        return vendor == Vendor::intel && std::ranges::count(models, model) > 0;
    };
    const auto exponent = static_cast<int>(unit_register >> 8 & 0x1F);
    if (among(kModelsWithMicrojoules)) return std::ldexp(1e-6, exponent);
    const bool fixed = counter == intel::kDramEnergy && among(kModelsWithFixedDramUnit);
    return std::ldexp(1.0, fixed ? -kFixedDramExponent : -exponent);
}

}  // namespace strobo::msr

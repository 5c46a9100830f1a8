#include "offline/stat/msr/registers.h"

#include <fmt/core.h>

#include <array>

namespace strobo::msr {
namespace {

struct RegisterName {
    const char* name;
    Address first;
    unsigned count = 1;
    unsigned stride = 1;
};

constexpr auto kRegisterNames = std::to_array<RegisterName>({
    {"IA32_TIME_STAMP_COUNTER", kTsc},
    {"IA32_MPERF", kMperf},
    {"IA32_APERF", kAperf},
    {"IA32_PMC", intel::kFirstCounter, intel::kMostCounters},
    {"IA32_PERFEVTSEL", intel::kFirstSelector, intel::kMostCounters},
    {"IA32_FIXED_CTR", intel::kFirstFixedCounter, intel::kMostFixedCounters},
    {"IA32_FIXED_CTR_CTRL", intel::kFixedControl},
    {"IA32_PERF_GLOBAL_CTRL", intel::kGlobalControl},
    {"MSR_RAPL_POWER_UNIT", intel::kEnergyUnit},
    {"MSR_PKG_ENERGY_STATUS", intel::kPackageEnergy},
    {"MSR_DRAM_ENERGY_STATUS", intel::kDramEnergy},
    {"PERF_CTL", amd::kFirstSelector, amd::kMostCounters, 2},
    {"PERF_CTR", amd::kFirstCounter, amd::kMostCounters, 2},
    {"PerfCntrGlobalCtl", amd::kGlobalControl},
    {"RAPL_PWR_UNIT", amd::kEnergyUnit},
    {"PKG_ENERGY_STAT", amd::kPackageEnergy},
});

}  // namespace

std::string describe(Address address) {
    for (const auto& [name, first, count, stride] : kRegisterNames) {
        const Address distance = address - first;
        if (distance % stride != 0 || distance / stride >= count) continue;
        return fmt::format("0x{:X} ({}{})", address, name, count > 1 ? std::to_string(distance / stride) : "");
    }
    return fmt::format("0x{:X}", address);
}

}  // namespace strobo::msr

#include "offline/profile/host.h"

#include <charconv>

namespace strobo::profile {

std::set<uint32_t> cpus_in(std::string_view list) {
    constexpr uint32_t kMostCpus = 8192;
    std::set<uint32_t> cpus;
    const char* const end = list.data() + list.size();
    for (const char* next = list.data(); next < end; ++next) {
        uint32_t first = kMostCpus;
        next = std::from_chars(next, end, first).ptr;
        uint32_t last = first;
        if (next < end && *next == '-') next = std::from_chars(next + 1, end, last = kMostCpus).ptr;
        if (last >= kMostCpus || (next < end && *next != ',')) return {};
        for (uint32_t cpu = first; cpu <= last; ++cpu) cpus.insert(cpus.end(), cpu);
        if (next == end) break;
    }
    return cpus;
}

CpuList list_of_cpus(const std::set<uint32_t>& cpus) {
    CpuList list;
    for (const uint32_t cpu : cpus) {
        const bool continues = cpus.contains(cpu - 1);
        if (continues && cpus.contains(cpu + 1)) continue;
        if (!list.empty()) list += continues ? '-' : ',';
        list += std::to_string(cpu);
    }
    return list;
}

}  // namespace strobo::profile

#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace strobo::profile {

/// CPUs by their numbers, as the kernel lists them: "0-3,8". Empty where they are not known.
using CpuList = std::string;

/// Empty for a list that is malformed.
std::set<uint32_t> cpus_in(std::string_view list);
CpuList list_of_cpus(const std::set<uint32_t>& cpus);

struct Host {
    std::string name;
    CpuList online_cpus;
    CpuList cpuset;                   ///< What the cgroups of the job's processes allow, together.
    std::vector<CpuList> cores;       ///< The CPUs that share a core, for some of the cores that the job could use.
    std::optional<double> cpu_quota;  ///< In CPUs. Missing if there is no limit.
    uint32_t vector_bits = 0;         ///< The widest floating-point vectors of its CPU. 0 if not known.
    std::optional<double> memory_bytes;
    std::optional<double> memory_limit;  ///< In bytes. Missing if no cgroup has one that is below the host's memory.
    bool shares_memory_limit = true;     ///< False if the ranks are limited by different cgroups.
};

}  // namespace strobo::profile

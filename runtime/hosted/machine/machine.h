#pragma once
// The machine, as /proc and /sys describe it.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/safe/perf/access.h"

namespace strobo::machine {

/// A logical CPU that is online. Numbers can have gaps.
struct Cpu {
    int number = 0;
    int socket = 0;
    int core = 0;  ///< The lowest number among the core's logical CPUs, so it is unique in the machine.
};

struct Topology {
    std::vector<Cpu> cpus;  ///< By number.
    size_t sockets = 0, cores = 0, numa_nodes = 0;
};

Topology read_topology(const std::filesystem::path& sysfs = perf::sysfs_root());

/// On Arm, the family is the architecture, the model is the part number and the stepping is the revision.
struct Processor {
    std::string vendor, name;
    std::optional<long> family, model, stepping;
    std::optional<long> megahertz;
    std::optional<std::string> hypervisor;
};

Processor read_processor(const std::filesystem::path& cpuinfo = "/proc/cpuinfo",
                         const std::filesystem::path& sysfs = perf::sysfs_root());

/// A small file's first line without the space around it. Missing if it can't be read.
std::optional<std::string> read_line(const std::filesystem::path& file);

/// The numbers of a list such as "0-3,8". It ends at the first thing that makes no sense.
std::vector<int> parse_ranges(std::string_view list);

}  // namespace strobo::machine

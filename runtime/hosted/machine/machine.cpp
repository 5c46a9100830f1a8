#include "runtime/hosted/machine/machine.h"

#include <fstream>
#include <map>
#include <set>

#include "runtime/hosted/machine/text.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace strobo::machine {
namespace {

using Fields = std::map<std::string, std::string>;

std::vector<int> read_ranges(const std::filesystem::path& file) { return parse_ranges(read_line(file).value_or("")); }

int first_in(const std::filesystem::path& file, int otherwise) {
    const std::vector<int> numbers = read_ranges(file);
    return numbers.empty() ? otherwise : numbers.front();
}

Fields first_cpu_of(const std::filesystem::path& cpuinfo) {
    Fields fields;
    std::ifstream stream(cpuinfo);
    for (std::string line; std::getline(stream, line) && !line.empty();) {
        const size_t colon = line.find(':');
        if (colon != std::string::npos) fields.emplace(trimmed(line.substr(0, colon)), trimmed(line.substr(colon + 1)));
    }
    return fields;
}

std::string arm_implementer(const std::string& code) {
    const Fields known = {{"0x41", "ARM"},    {"0x43", "Cavium"},   {"0x46", "Fujitsu"}, {"0x48", "HiSilicon"},
                          {"0x4e", "NVIDIA"}, {"0x51", "Qualcomm"}, {"0x61", "Apple"},   {"0xc0", "Ampere"}};
    return known.contains(code) ? known.at(code) : code;
}

std::optional<std::string> hypervisor_of(const std::string& flags, const std::filesystem::path& sysfs) {
#if defined(__x86_64__)
    if (flags.find("hypervisor") != std::string::npos) {
        unsigned words[5] = {};
        __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
        const std::string signature(trimmed(reinterpret_cast<const char*>(&words[1])));
        const Fields known = {{"KVMKVMKVM", "KVM"},    {"Microsoft Hv", "Hyper-V"}, {"VMwareVMware", "VMware"},
                              {"XenVMMXenVMM", "Xen"}, {"TCGTCGTCGTCG", "QEMU"},    {"VBoxVBoxVBox", "VirtualBox"}};
        return known.contains(signature) ? known.at(signature) : signature;
    }
#else
    static_cast<void>(flags);
    if (read_line(sysfs / "class/dmi/id/sys_vendor") == "QEMU") return "QEMU";
    if (read_line(sysfs / "firmware/devicetree/base/compatible").value_or("").starts_with("linux,dummy-virt")) {
        return "QEMU";
    }
#endif
    return read_line(sysfs / "hypervisor/type");
}

}  // namespace

std::optional<std::string> read_line(const std::filesystem::path& file) {
    std::ifstream stream(file);
    std::string line;
    if (!std::getline(stream, line)) return std::nullopt;
    return std::string(trimmed(line));
}

std::vector<int> parse_ranges(std::string_view list) {
    constexpr uint64_t kHighest = 1 << 16;
    std::vector<int> numbers;
    for (const std::string_view range : split(list, ",")) {
        const size_t dash = range.find('-');
        const auto first = parse_number(range.substr(0, dash));
        const auto last = dash == std::string_view::npos ? first : parse_number(range.substr(dash + 1));
        if (!first || !last || *last > kHighest) break;
        for (uint64_t number = *first; number <= *last; ++number) numbers.push_back(static_cast<int>(number));
    }
    return numbers;
}

Topology read_topology(const std::filesystem::path& sysfs) {
    const std::filesystem::path system = sysfs / "devices/system";
    Topology topology;
    std::set<int> sockets;
    std::set<int> cores;
    for (const int number : read_ranges(system / "cpu/online")) {
        const std::filesystem::path folder = system / "cpu" / ("cpu" + std::to_string(number)) / "topology";
        const Cpu cpu{number, first_in(folder / "physical_package_id", 0),
                      first_in(folder / "thread_siblings_list", number)};
        topology.cpus.push_back(cpu);
        sockets.insert(cpu.socket);
        cores.insert(cpu.core);
    }
    topology.sockets = sockets.size();
    topology.cores = cores.size();
    topology.numa_nodes = std::max<size_t>(1, read_ranges(system / "node/online").size());
    return topology;
}

Processor read_processor(const std::filesystem::path& cpuinfo, const std::filesystem::path& sysfs) {
    Fields fields = first_cpu_of(cpuinfo);
    const bool arm = fields.contains("CPU implementer");
    Processor processor;
    processor.vendor = arm ? arm_implementer(fields["CPU implementer"]) : fields["vendor_id"];
    processor.name = arm ? processor.vendor + " part " + fields["CPU part"] : fields["model name"];
    processor.family = parse_number(fields[arm ? "CPU architecture" : "cpu family"]);
    processor.model = parse_number(fields[arm ? "CPU part" : "model"]);
    processor.stepping = parse_number(fields[arm ? "CPU revision" : "stepping"]);
    processor.hypervisor = hypervisor_of(fields["flags"], sysfs);

    const std::string& now = fields["cpu MHz"];
    processor.megahertz = parse_number(now.substr(0, now.find('.')));
    for (const char* file : {"cpuinfo_max_freq", "base_frequency"}) {
        const auto kilohertz = parse_number(read_line(sysfs / "devices/system/cpu/cpu0/cpufreq" / file).value_or(""));
        if (kilohertz) processor.megahertz = *kilohertz / 1000;
    }
    return processor;
}

}  // namespace strobo::machine

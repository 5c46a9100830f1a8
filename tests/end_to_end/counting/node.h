#pragma once
// What the counting tests share: made-up machines, and what this one allows.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime/hosted/machine/machine.h"
#include "tests/support/kernel_probe.h"
#include "tests/support/sandbox.h"

namespace strobo::test {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

#define SKIP_UNLESS_PERF_EVENT() \
    if (!perf_event_is_allowed()) GTEST_SKIP() << "perf_event is not allowed here"
#define SKIP_UNLESS_WHOLE_CPUS() \
    if (!perf_event_is_allowed(PerfReach::whole_cpu)) GTEST_SKIP() << "this user may not count whole CPUs"

inline double number(const json& value) { return value.get<double>(); }

/// A sysfs tree in the sandbox's folder "sys", for STROBO_SYSFS.
class Sysfs {
public:
    /// Each of `sockets` lists a socket's CPUs.
    Sysfs(const Sandbox& box, const std::vector<std::vector<int>>& sockets) : box_(box) {
        std::string online;
        for (size_t socket = 0; socket < sockets.size(); socket++) {
            first_cpus_ += fmt::format("{}{}", socket == 0 ? "" : ",", sockets[socket].front());
            for (const int cpu : sockets[socket]) {
                online += fmt::format("{},", cpu);
                box.write(fmt::format("sys/devices/system/cpu/cpu{}/topology/physical_package_id", cpu),
                          fmt::format("{}\n", socket));
            }
        }
        box.write("sys/devices/system/cpu/online", online + "\n");
    }

    using Files = std::vector<std::pair<std::string, std::string>>;

    void add_pmu(const std::string& name, int type, Files files) const {
        files.emplace_back("type", std::to_string(type));
        for (const auto& [file, text] : files)
            box_.write("sys/bus/event_source/devices/" + name + "/" + file, text + "\n");
    }

    void add_uncore_pmu(const std::string& name, int type, Files files) const {
        files.emplace_back("cpumask", first_cpus_);
        add_pmu(name, type, files);
    }

private:
    const Sandbox& box_;
    std::string first_cpus_;
};

/// A server whose uncore PMUs are really the kernel's CPU clock, so each box counts nanoseconds. Each of this
/// machine's first two CPUs is a socket, with three memory controllers and two caching agents. Returns the sockets.
inline size_t write_ticking_server(const Sandbox& box) {
    std::vector<std::vector<int>> sockets;
    for (const machine::Cpu& cpu : machine::read_topology().cpus) {
        if (sockets.size() < 2) sockets.push_back({cpu.number});
    }
    const Sysfs sysfs(box, sockets);
    const auto events = [](const std::string& first, const std::string& second, const std::string& unit, double scale) {
        return Sysfs::Files{{"format/event", "config:0-7"},
                            {"events/" + first, "event=0x00"},
                            {"events/" + first + ".unit", unit},
                            {"events/" + first + ".scale", fmt::format("{}", scale)},
                            {"events/" + second, "event=0x00"},
                            {"events/" + second + ".unit", unit},
                            {"events/" + second + ".scale", fmt::format("{}", scale / 4)}};
    };
    for (const char* name : {"uncore_imc_0", "uncore_imc_2", "uncore_imc_10"}) {
        sysfs.add_uncore_pmu(name, PERF_TYPE_SOFTWARE,
                             events("cas_count_read", "cas_count_write", "MiB", 6.103515625e-5));
    }
    for (const char* name : {"uncore_cha_0", "uncore_cha_1"}) {
        sysfs.add_uncore_pmu(name, PERF_TYPE_SOFTWARE, {{"format/event", "config:0-7"}});
    }
    sysfs.add_uncore_pmu("power", PERF_TYPE_SOFTWARE, events("energy-pkg", "energy-ram", "Joules", 1e-7));
    return sockets.size();
}

}  // namespace strobo::test

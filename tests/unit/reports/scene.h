#pragma once

#include <cmath>

#include "offline/profile/builder.h"
#include "tests/unit/reports/made_up.h"

namespace strobo::test {

/// Ten seconds on a host with two CPUs.
struct Scene : MadeUp {
    Scene() { profile.run.hosts = {{.name = "node", .online_cpus = "0-1"}}; }

    profile::ActivityId activity(std::string_view name, profile::Activity::Role role = {}) {
        return profile::Builder(profile).activity({std::string(name), role});
    }

    /// A thread that runs `function` for so many seconds, and queues in it for so many more.
    void add_worker(std::optional<uint32_t> rank, const std::string& function, double running, double queued,
                    const std::string& cpus = "0-1") {
        profile::Thread& thread = add_thread(rank, rank || profile.threads.empty());
        thread.allowed_cpus = cpus;
        thread.queued_seconds = queued;
        sample({"main", function}, std::lround(100 * running));
        sleep({"main", function}, queued, activity(profile::kCpuQueueName, profile::Activity::Role::queuing));
    }

    /// The last thread is in that MPI call, on the CPU and queuing for it.
    void spin(const std::string& call, double running, double queued) {
        sample({"main", "MPI!" + call}, std::lround(100 * running), profile::kMpi);
        sleep({"main", "MPI!" + call}, queued, profile::kMpi);
        profile.threads.back().queued_seconds += queued;
    }

    void lose(double seconds) {
        add({.node = node({"![unattributed]"}, profile::Node::kStacklessRoot), .value = seconds});
    }

    void cut_short() {
        for (profile::Process& process : profile.processes)
            process.ending = profile::Process::Ending::killed_or_running, process.end = profile.run.seconds;
    }

    /// As "CAUSE: TEXT", a line each.
    [[nodiscard]] std::string findings() const {
        const nlohmann::json report = json();
        std::string lines;
        for (const auto& found : report["findings"])
            lines += found["cause"].get<std::string>() + ": " + found["text"].get<std::string>() + "\n";
        return lines;
    }
};

}  // namespace strobo::test

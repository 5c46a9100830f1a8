#include "offline/analysis/allowed_cpus.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace strobo::analysis {

size_t cpus_for(const profile::Profile& profile, std::span<const uint32_t> threads) {
    struct OnHost {
        size_t threads = 0;
        std::set<std::string_view> lists;
    };
    std::map<std::string_view, OnHost> hosts;
    for (const uint32_t id : threads) {
        const profile::Thread& thread = profile.threads[id];
        OnHost& host = hosts[profile.processes[thread.process].host];
        ++host.threads;
        host.lists.insert(thread.allowed_cpus);
    }
    size_t sum = 0;
    for (const auto& [name, host] : hosts) {
        std::set<uint32_t> cpus;
        for (const std::string_view list : host.lists) cpus.merge(profile::cpus_in(list));
        sum += cpus.empty() || host.lists.contains("") ? host.threads : std::min(host.threads, cpus.size());
    }
    return sum;
}

size_t cpus_on_offer(const profile::Host& host) {
    return profile::cpus_in(host.cpuset.empty() ? host.online_cpus : host.cpuset).size();
}

double most_saving_on_cpus(const profile::Profile& profile, std::span<const uint32_t> threads, double elapsed,
                           double work) {
    const size_t cpus = cpus_for(profile, threads);
    return cpus < threads.size() ? std::max(elapsed - work / static_cast<double>(cpus), 0.0) : INFINITY;
}

}  // namespace strobo::analysis

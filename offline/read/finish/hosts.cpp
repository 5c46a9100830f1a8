#include "offline/read/finish/hosts.h"

#include <map>

namespace strobo::read {

std::vector<profile::Host> hosts_of(std::span<const Image> images) {
    struct Gathered {
        profile::Host host;
        std::set<profile::CpuList> cpusets, cores;
    };
    std::map<std::string, Gathered> by_name;
    for (const Image& image : images) {
        if (!image.header || image.header->host_facts.online_cpus.empty()) continue;
        const records::HostFacts& facts = image.header->host_facts;
        Gathered& known = by_name[image.header->host];
        known.host.online_cpus = facts.online_cpus;
        known.host.cpu_quota = std::max(known.host.cpu_quota, facts.cpu_quota);
        known.cpusets.insert(facts.cpuset);
        known.cores.insert(facts.cores.begin(), facts.cores.end());
    }
    std::vector<profile::Host> hosts;
    for (auto& [name, known] : by_name) {
        profile::Host& host = hosts.emplace_back(std::move(known.host));
        host.name = name;
        host.cores.assign(known.cores.begin(), known.cores.end());
        std::set<uint32_t> cpuset;
        for (const profile::CpuList& list : known.cpusets) cpuset.merge(profile::cpus_in(list));
        host.cpuset = profile::list_of_cpus(cpuset);
    }
    return hosts;
}

}  // namespace strobo::read

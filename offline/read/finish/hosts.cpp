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
        known.host.vector_bits = facts.vector_bits;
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

std::vector<std::string> variables_of_job(std::span<const Image> images, const profile::Profile& profile,
                                          const records::Header& leader) {
    const records::Header* busiest = &leader;
    double most = 0;
    for (const profile::Thread& thread : profile.threads) {
        const auto& header = images[thread.process].header;
        if (!header || header->rank != leader.rank || thread.cpu_seconds <= most) continue;
        busiest = &*header;
        most = thread.cpu_seconds;
    }
    return busiest->host_facts.variables;
}

}  // namespace strobo::read

#include "offline/read/finish/hosts.h"

#include <algorithm>
#include <map>

namespace strobo::read {
namespace {

/// Ranks can have another limit than the script that launches them. Where theirs differ, the loosest stands for all.
void describe_memory(std::vector<const Image*> images, profile::Host& host) {
    const auto leave_out = [&](auto matters_less) {
        if (!std::ranges::all_of(images, matters_less)) std::erase_if(images, matters_less);
    };
    leave_out([](const Image* image) { return !image->header->rank; });
    // A wrapper can enter a cgroup before it starts the program.
    leave_out([](const Image* image) { return !image->next_program.empty(); });
    const records::HostFacts& first = images.front()->header->host_facts;
    host.memory_bytes = first.memory_bytes;
    host.memory_limit = first.memory_limit;
    for (const Image* image : images) {
        const records::HostFacts& facts = image->header->host_facts;
        const bool both_have_one = host.memory_limit && facts.memory_limit;
        host.memory_limit = both_have_one ? std::max(host.memory_limit, facts.memory_limit) : std::nullopt;
        host.shares_memory_limit = host.shares_memory_limit && facts.memory_cgroup == first.memory_cgroup;
    }
}

}  // namespace

std::vector<profile::Host> hosts_of(std::span<const Image> images) {
    struct Gathered {
        profile::Host host;
        std::set<profile::CpuList> cpusets, cores;
        std::vector<const Image*> images;
    };
    std::map<std::string, Gathered> by_name;
    for (const Image& image : images) {
        if (!image.header || image.header->host_facts.online_cpus.empty()) continue;
        const records::HostFacts& facts = image.header->host_facts;
        Gathered& known = by_name[image.header->host];
        known.host.online_cpus = facts.online_cpus;
        known.host.cpu_quota = std::max(known.host.cpu_quota, facts.cpu_quota);
        known.host.vector_bits = facts.vector_bits;
        known.images.push_back(&image);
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
        describe_memory(std::move(known.images), host);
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

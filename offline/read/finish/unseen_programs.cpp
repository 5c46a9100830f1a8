#include "offline/read/finish/unseen_programs.h"

#include <fmt/core.h>

#include <map>

#include "offline/read/slices.h"

namespace strobo::read {
namespace {

struct ChildrenOnHost {
    std::map<int, double> charged_to_opener;  ///< By pid. An exec keeps the sum.
    double seen = 0, processes = 0;
    bool is_known = true;
};

}  // namespace

/// A program that an exec starts writes its first record at once, unless the collector is not in it or can't write.
void name_unseen_programs(std::span<const Image> images, profile::Run& run) {
    // By pid alone, since a host's name can change on the way.
    std::map<int, int64_t> last_start;
    for (const Image& image : images) {
        if (!image.header || image.header->forked) continue;
        int64_t& start = last_start[image.header->pid];
        start = std::max(start, image.header->start_time);
    }
    for (const Image& image : images) {
        // Ranks that were not asked for are no loss.
        if (!image.header || image.next_program.empty() || !image.header->rank_list.empty()) continue;
        if (last_start[image.header->pid] > image.header->start_time) continue;
        run.losses.push_back(
            fmt::format("{} was started but never seen, so its time is in no figure. That happens to a program that is "
                        "static or setuid, is given a cleared environment, or can't write to the profile.",
                        image.next_program));
    }
}

void tell_of_unseen_children(std::span<const Image> images, profile::Profile& profile) {
    using Ending = profile::Process::Ending;
    std::map<std::string_view, ChildrenOnHost> hosts;
    for (const Image& image : images) {
        if (!image.header || !image.children_cpu) continue;
        double& charged = hosts[image.header->host].charged_to_opener[image.header->pid];
        charged = std::max(charged, *image.children_cpu * kNanosecond);
    }
    std::vector<double> of_threads(images.size());
    for (const profile::Thread& thread : profile.threads)
        of_threads[thread.process] += thread.cpu_seconds + thread.startup_seconds + thread.collector_seconds;
    for (size_t i = 0; i < images.size(); ++i) {
        const profile::Process& process = profile.processes[i];
        ChildrenOnHost& host = hosts[process.host];
        // Ranks that were not asked for are no loss, and a process whose sampling stopped has a line of its own.
        if (!images[i].header || !images[i].header->rank_list.empty() || process.ending == Ending::sampling_stopped)
            host.is_known = false;
        if (host.charged_to_opener.contains(process.pid)) continue;
        host.seen += process.cpu_seconds.value_or(of_threads[i]);
        ++host.processes;
    }
    // Every process takes a little to end, after the collector's last reading.
    constexpr double kSecondsToEnd = 0.0005, kShareToEnd = 0.1, kSecondsWorthTelling = 0.1;
    double unseen = 0;
    for (const auto& [name, host] : hosts) {
        double gap = -host.seen;
        for (const auto& [pid, charged] : host.charged_to_opener) gap += charged;
        if (host.is_known && gap > kSecondsToEnd * host.processes + kShareToEnd * host.seen + kSecondsWorthTelling)
            unseen += gap;
    }
    if (unseen == 0) return;
    profile.run.losses.push_back(fmt::format(
        "Child processes used {:.2f} s of CPU time that is in no figure. That happens when they can't be sampled (as "
        "when "
        "static), have a profile of their own, are killed before a sample, or have much memory to free as they end.",
        unseen));
}

}  // namespace strobo::read

#include "offline/read/finish/process_clocks.h"

#include <fmt/core.h>

#include <map>

#include "offline/read/slices.h"

namespace strobo::read {
namespace {

using Counts = std::vector<std::optional<double>>;

std::optional<double> count_of(const std::string& event, const records::Header& header, const Counts& counts) {
    const auto column = static_cast<size_t>(std::ranges::find(header.events, event) - header.events.begin());
    return column < std::min(counts.size(), header.events.size()) ? counts[column] : std::nullopt;
}

/// Adds what the kernel counted for the main thread before sampling began, and after the `earlier` image had ended.
void add_start_up_counts(const records::Header& header, const Image* earlier, const profile::Profile& profile,
                         profile::NodeId node, profile::Thread& thread, Completion& completion) {
    for (const profile::MetricId event : profile.events()) {
        if (!thread.total(event)) continue;
        const std::string& name = profile.metrics[event].name;
        const auto start = count_of(name, header, header.counts_at_start);
        const auto launch = count_of(name, header, header.counts_at_launch);
        const auto inherited = earlier != nullptr ? count_of(name, *earlier->header, earlier->counts_at_end) : 0.0;
        std::optional<double>& total = thread.totals[event];
        if (!start || !launch || !inherited) continue;
        const double count = *start - std::max(*launch, *inherited);
        if (count <= 0) continue;
        *total += count;
        completion.at_start.push_back({.node = node, .value = count, .slice = slice_at(thread.start), .metric = event});
    }
}

/// What an image's process had used when sampling began, and no earlier image has.
struct Prelude {
    const Image* replaced = nullptr;
    double seconds = 0, collector_seconds = 0;
    bool is_loading = true;
};

/// Where each image's threads had brought the process's clock, in nanoseconds.
std::vector<double> last_known_clocks(std::span<const Image> images, const profile::Profile& profile) {
    std::vector<double> clocks;
    for (const Image& image : images) clocks.push_back(image.header ? image.header->cpu_at_start : 0);
    for (const profile::Thread& thread : profile.threads) clocks[thread.process] += thread.cpu_seconds / kNanosecond;
    return clocks;
}

std::vector<Prelude> divide_clocks(std::span<const Image> images, profile::Profile& profile) {
    using Ending = profile::Process::Ending;
    std::multimap<std::tuple<std::string, int, std::optional<uint32_t>, int64_t>, size_t> in_order;
    for (size_t i = 0; i < images.size(); ++i) {
        if (const auto& header = images[i].header)
            in_order.insert({{header->host, header->pid, header->rank, header->start_time}, i});
    }
    const std::vector<double> last_known = last_known_clocks(images, profile);
    std::vector<Prelude> preludes(images.size());
    std::optional<size_t> before;
    for (const auto& [key, i] : in_order) {
        profile::Process& process = profile.processes[i];
        const records::Header& header = *images[i].header;
        Prelude& prelude = preludes[i];
        double begin = header.forked ? 0 : header.cpu_at_launch;
        if (profile::Process* earlier = before ? &profile.processes[*before] : nullptr;
            earlier != nullptr && !header.forked && earlier->pid == process.pid && earlier->host == process.host) {
            if (earlier->ending == Ending::replaced_by_exec) {
                begin = std::max(begin, *images[*before].cpu_at_end);
                prelude.replaced = &images[*before];
            } else if (header.most_loading && earlier->ending != Ending::exited &&
                       // A new process with the same pid would have a new clock.
                       header.cpu_at_start >= last_known[*before]) {
                // It made a raw exec, as Go does, and what it used after its last samples is in the clock too.
                begin = std::max(begin, last_known[*before]);
                prelude = {.replaced = &images[*before], .is_loading = false};
                earlier->was_killed = false;
            }
        }
        begin = std::min(begin, header.cpu_at_start);
        const double used = header.cpu_at_start - begin;
        prelude.collector_seconds = std::min(header.loading_cost.value_or(0), used) * kNanosecond;
        prelude.seconds = std::max(used * kNanosecond - prelude.collector_seconds, 0.0);
        prelude.is_loading &= used <= header.most_loading.value_or(used);
        if (images[i].cpu_at_end) process.cpu_seconds = std::max(*images[i].cpu_at_end - begin, 0.0) * kNanosecond;
        before = i;
    }
    return preludes;
}

void tell_of_long_preludes(std::span<const Prelude> preludes, profile::Run& run) {
    constexpr double kWorthTelling = 0.05;
    double seconds = 0;
    for (const Prelude& prelude : preludes) seconds += prelude.is_loading ? 0 : prelude.seconds;
    if (seconds < kWorthTelling) return;
    run.notes.push_back(fmt::format(
        "Processes had used {:.2f} s of CPU time when sampling began, which is more than loading takes. They may have "
        "run a program that can't be sampled, such as a static one, before an exec. That time is unattributed.",
        seconds));
}

}  // namespace

void share_process_clocks(std::span<const Image> images, profile::Profile& profile, std::span<Completion> completions) {
    const std::vector<Prelude> preludes = divide_clocks(images, profile);
    tell_of_long_preludes(preludes, profile.run);
    profile::Builder builder(profile);
    const auto node_of = [&](profile::Marker marker) {
        return builder.marker_node(profile::Node::kStacklessRoot, marker);
    };
    const profile::NodeId start_up = node_of(profile::Marker::start_up);
    const profile::NodeId unattributed = node_of(profile::Marker::unattributed);
    const profile::NodeId collector = node_of(profile::Marker::collector);
    for (size_t id = 0; id < profile.threads.size(); ++id) {
        profile::Thread& thread = profile.threads[id];
        if (!thread.main) continue;
        const Image& image = images[thread.process];
        const Prelude& prelude = preludes[thread.process];
        const profile::NodeId before_sampling = prelude.is_loading ? start_up : unattributed;
        if (image.header)
            add_start_up_counts(*image.header, prelude.replaced, profile, before_sampling, thread, completions[id]);
        const double calibrated = prelude.collector_seconds + image.own_calibrated_cpu * kNanosecond;
        thread.startup_seconds = prelude.seconds;
        thread.collector_seconds = image.own_cpu * kNanosecond + calibrated;
        thread.overhead_seconds += thread.collector_seconds;
        thread.calibrated_overhead_seconds += calibrated;
        for (const auto& [node, seconds] :
             {std::pair{before_sampling, thread.startup_seconds}, {collector, thread.collector_seconds}}) {
            if (seconds > 0)
                completions[id].at_start.push_back({.node = node, .value = seconds, .slice = slice_at(thread.start)});
        }
    }
}

}  // namespace strobo::read

#include "offline/read/finish/steps.h"

#include <algorithm>
#include <map>
#include <set>

#include "offline/read/reduce/sums.h"
#include "runtime/safe/settings/launchers.h"
#include "runtime/safe/settings/settings.h"
#include "runtime/safe/settings/words.h"

namespace strobo::read {
namespace {

/// A step, while its processes are being gathered in the order of their starts.
struct Launch {
    profile::Step step;
    const records::Header* leader = nullptr;
    std::set<uint32_t> ranks;
    bool ends_in_exec = false;

    void add(const records::Header& header, const profile::Process& process) {
        if (leader == nullptr) step.start = process.start;
        if (leader == nullptr || header.rank < leader->rank) leader = &header;
        ranks.insert(*header.rank);
        if (process.end < step.end) return;
        step.end = process.end;
        ends_in_exec = process.ending == profile::Process::Ending::replaced_by_exec;
    }
};

class LaunchSorter {
public:
    /// Returns the index of the rank's launch.
    uint32_t add_rank(const records::Header& header, const profile::Process& process) {
        const Kind kind = {header.launcher, header.job_size};
        const auto next = static_cast<uint32_t>(launches_.size());
        // A process that has left its parents, as a daemon does, can't always tell which launch it came from.
        uint32_t& index = header.step ? by_identity_.try_emplace(*header.step, next).first->second
                                      : latest_of_kind_.try_emplace(kind, next).first->second;
        if (index != next && header.step && is_later_launch(launches_[index], header, process)) index = next;
        if (index == next) {
            launches_.emplace_back().step.spawned = header.step && settings::was_spawned(*header.step);
            latest_of_kind_[kind] = next;
        }
        launches_[index].add(header, process);
        return index;
    }

    void add_launcher(const profile::Process& process) { last_launcher_start_ = process.start; }

    [[nodiscard]] std::vector<Launch> launches() && { return std::move(launches_); }

private:
    using Kind = std::pair<std::string, std::optional<uint32_t>>;

    /// A port or a process id can be used again, but only by a launcher that starts after the first launch has ended.
    [[nodiscard]] bool is_later_launch(const Launch& launch, const records::Header& header,
                                       const profile::Process& process) const {
        return settings::may_recur(*header.step) && launch.ranks.contains(*process.rank) && !launch.ends_in_exec &&
               last_launcher_start_ > launch.step.end;
    }

    std::vector<Launch> launches_;
    std::map<uint64_t, uint32_t> by_identity_;
    std::map<Kind, uint32_t> latest_of_kind_;
    double last_launcher_start_ = 0;
};

std::vector<Launch> sort_into_launches(const std::vector<Image>& images, profile::Profile& profile) {
    const bool identified = std::ranges::any_of(images, [](auto& image) { return image.header && image.header->step; });
    std::multimap<double, size_t> in_order;
    for (size_t i = 0; i < images.size(); ++i) {
        if (images[i].header) in_order.emplace(profile.processes[i].start, i);
    }
    LaunchSorter sorter;
    Launch whole_run;
    for (const auto& [start, i] : in_order) {
        const records::Header& header = *images[i].header;
        profile::Process& process = profile.processes[i];
        if (header.rank && identified) {
            process.step = sorter.add_rank(header, process);
        } else if (header.rank) {
            whole_run.add(header, process);
        } else if (!header.command.empty() && settings::is_launcher_program(settings::base_name(header.command[0]))) {
            sorter.add_launcher(process);
        }
    }
    return whole_run.leader != nullptr ? std::vector{whole_run} : std::move(sorter).launches();
}

/// `room` is how many more ranks may be looked for, over all steps.
std::vector<uint32_t> missing_ranks_of(const Launch& launch, size_t& room, profile::Run& run) {
    const uint32_t size = std::max(launch.leader->job_size.value_or(0), *launch.ranks.rbegin());
    if (size > room) {
        const std::string warning = "The job is above the limit of 16,777,216 ranks, so missing ranks are not named.";
        if (run.warnings.empty() || run.warnings.back() != warning) run.warnings.push_back(warning);
        return {};
    }
    room -= size;
    std::vector<uint32_t> missing;
    for (uint32_t rank = 0; rank < size; ++rank) {
        if (!launch.ranks.contains(rank) &&
            settings::is_selected({.ranks = launch.leader->rank_list}, {.rank = rank})) {
            missing.push_back(rank);
        }
    }
    return missing;
}

/// Those that were seen inside MPI_Comm_spawn. It waits for the new processes to start, which is long enough.
std::set<uint32_t> spawning_processes(const profile::Profile& profile) {
    const StackTraits traits(profile);
    std::set<uint32_t> processes;
    for (const profile::Thread& thread : profile.threads) {
        if (std::ranges::any_of(thread.costs, [&](const profile::Cost& cost) { return traits.spawns(cost.node); }))
            processes.insert(thread.process);
    }
    return processes;
}

void account_for_spawns(profile::Profile& profile) {
    bool workers_are_missing = false;
    for (const uint32_t id : spawning_processes(profile)) {
        profile::Process& parent = profile.processes[id];
        parent.launcher = false;  // It has no rank if it was started without mpirun, but is part of the program.
        const auto& steps = profile.run.steps;
        const profile::Step* own = parent.step ? &steps[*parent.step] : nullptr;
        workers_are_missing =
            workers_are_missing || std::ranges::none_of(steps, [&](const profile::Step& step) {
                return step.spawned && &step != own && step.start <= parent.end && step.end >= parent.start;
            });
    }
    if (workers_are_missing) {
        profile.run.warnings.emplace_back(
            "The processes that MPI_Comm_spawn started left no profile here, and are in no figure. To have them, put "
            "'strobo run' before the launcher.");
    }
}

}  // namespace

void find_steps(const std::vector<Image>& images, const records::Header& leader, profile::Profile& profile) {
    profile::Run& run = profile.run;
    std::vector<Launch> launches = sort_into_launches(images, profile);
    const bool identified = std::ranges::any_of(profile.processes, [](auto& process) { return !!process.step; });
    size_t room = records::kMaxRanks;
    for (Launch& launch : launches) {
        profile::Step& step = launch.step;
        step.job_size = launch.leader->job_size;
        step.command = launch.leader->command;
        step.launcher = launch.leader->launcher;
        step.missing_ranks = missing_ranks_of(launch, room, run);
        run.missing_ranks.insert(run.missing_ranks.end(), step.missing_ranks.begin(), step.missing_ranks.end());
        if (step.job_size != leader.job_size) run.job_size.reset();
        if (identified) run.steps.push_back(std::move(step));
    }
    std::ranges::sort(run.missing_ranks);
    run.missing_ranks.erase(std::unique(run.missing_ranks.begin(), run.missing_ranks.end()), run.missing_ranks.end());
    // Where ranks don't say which launch they belong to, the workers may be among them.
    if (identified || launches.empty()) account_for_spawns(profile);
}

}  // namespace strobo::read

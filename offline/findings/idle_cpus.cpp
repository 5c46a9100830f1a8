// A batch job that was given cores and didn't use them.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

std::optional<std::string_view> variable_in(const profile::Run& run, std::string_view name) {
    for (const std::string_view entry : run.variables) {
        if (entry.substr(0, entry.find('=')) == name) return entry.substr(entry.find('=') + 1);
    }
    return std::nullopt;
}

/// On each host. LSF counts over all hosts, so its figure serves only for a job on one.
size_t cpus_allocated(const profile::Run& run) {
    std::optional<std::string_view> count;
    if (variable_in(run, "SLURM_JOB_ID")) count = variable_in(run, "SLURM_CPUS_ON_NODE");
    if (!count && variable_in(run, "PBS_JOBID")) count = variable_in(run, "NCPUS");
    if (!count && variable_in(run, "LSB_JOBID") && run.hosts.size() == 1) count = variable_in(run, "LSB_DJOB_NUMPROC");
    size_t cpus = 0;
    if (count) std::from_chars(count->data(), count->data() + count->size(), cpus);
    return cpus;
}

/// The most that any host used: as many as one crew has lanes there that ever worked, or its mean load if that is more.
double cores_in_use(const Job& job) {
    std::map<std::string_view, double> seconds;
    double most = 1;
    // A script's other steps are left out of the report, but used the same allocation. So did each process's start.
    std::vector<double> queued(job.profile.processes.size());
    std::vector<double> in_threads(queued.size());
    for (const profile::Thread& thread : job.profile.threads) {
        queued[thread.process] += thread.helper ? 0 : thread.queued_seconds;
        in_threads[thread.process] += thread.cpu_seconds;
    }
    for (size_t id = 0; id < queued.size(); ++id) {
        const profile::Process& process = job.profile.processes[id];
        const double cpu = process.cpu_seconds.value_or(in_threads[id]) + queued[id];
        most = std::max(most, (seconds[process.host] += cpu) / job.selection.elapsed_seconds());
        if (process.launcher && cpu > kLeastSeconds)
            most = std::max(most, cpu / std::max(process.end - process.start, kLeastSeconds));
    }
    for (const Crew& crew : job.crews()) {
        std::map<std::string_view, double> lanes;
        for (const Lane& lane : crew.lanes) {
            const std::string_view host = job.profile.processes[lane.process].host;
            most = std::max(most, lanes[host] += lane.on_cpu.value > kLeastSeconds || lane.openmp_number ? 1 : 0);
        }
    }
    return std::round(most);
}

}  // namespace

std::optional<Finding> idle_cpus(const Job& job) {
    const profile::Run& run = job.profile.run;
    // A GPU comes with its share of a node's cores, and what strobo didn't see may have used the rest.
    if (run.hosts.empty() || !job.is_whole() || !job.selection.filters().step.empty() || !run.losses.empty() ||
        variable_in(run, "CUDA_VISIBLE_DEVICES") || job.selection.elapsed_seconds() < kShortestIdleJob ||
        std::ranges::any_of(job.crews(), [](const Crew& crew) { return !crew.has_all_ranks; }))
        return std::nullopt;
    // One busy thread makes full use of a core, however many CPUs the core shows.
    const auto& cores = run.hosts.front().cores;
    const size_t given =
        cpus_allocated(run) / std::max<size_t>(cores.empty() ? 1 : profile::cpus_in(cores.front()).size(), 1);
    const double used = cores_in_use(job);
    if (2 * used > static_cast<double>(given)) return std::nullopt;
    return Finding{.cause = "idle-cpus",
                   .text = fmt::format("The job was given {} cores{}, and used {:g}.", given,
                                       run.hosts.size() > 1 ? " on each host" : "", used),
                   .advice = "Start more ranks or threads, or ask for fewer cores unless the job needs their memory."};
}

}  // namespace strobo::findings

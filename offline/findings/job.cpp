#include "offline/findings/job.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "offline/analysis/allowed_cpus.h"
#include "offline/analysis/lookup.h"
#include "offline/analysis/suspension.h"
#include "offline/analysis/team_work.h"
#include "offline/findings/crews.h"
#include "offline/findings/unevenness.h"
#include "offline/profile/small_run.h"

namespace strobo::findings {
namespace {

std::set<uint32_t> processes_that_share_a_rank(const profile::Profile& profile) {
    std::map<std::pair<std::optional<uint32_t>, std::optional<uint32_t>>, std::set<int>> pids;
    for (const profile::Process& process : profile.processes) pids[{process.step, process.rank}].insert(process.pid);
    std::set<uint32_t> sharing;
    for (uint32_t id = 0; id < profile.processes.size(); ++id) {
        const profile::Process& process = profile.processes[id];
        if (process.rank && pids[{process.step, process.rank}].size() > 1) sharing.insert(id);
    }
    return sharing;
}

void mark_staging(const profile::Profile& profile, Crew& crew) {
    for (const auto lanes : crew.by_rank()) {
        const Lane& caller = *std::ranges::max_element(lanes, {}, [](const Lane& lane) { return lane.mpi.value; });
        if (caller.mpi.empty()) continue;
        for (Lane& lane : std::span(crew.lanes).subspan(lanes.data() - crew.lanes.data(), lanes.size()))
            lane.is_staging =
                lane.process != caller.process && lane.mpi.empty() && seconds_together(profile, lane, caller) == 0;
    }
}

std::vector<uint32_t> threads_of(const Crew& crew) {
    std::vector<uint32_t> threads;
    for (const Lane& lane : crew.lanes) threads.insert(threads.end(), lane.threads.begin(), lane.threads.end());
    return threads;
}

}  // namespace

analysis::Measurement Lane::measured(const analysis::Tally& part) const {
    // Each end of a stretch is known only to a period, and what the samples missed or misplaced may belong anywhere.
    const double doubt = (period + on_cpu.unseen + on_cpu.doubtful) / 2;
    return {part.value, analysis::variance_of(part, on_cpu) + doubt * doubt};
}

bool selects_whole_job(const analysis::Selection& selection) {
    return selection.filters().ranks.empty() && selection.filters().threads.empty() && !selection.filters_places();
}

Job::Job(const analysis::Selection& selected)
    : selection(selected),
      profile(selected.profile()),
      stacks(profile),
      gpu_wait_(activity_named(profile.activities, profile::kGpuWaitName)),
      cpu_queue_(activity_named(profile.activities, profile::kCpuQueueName)),
      crews_(crews_of(selected)),
      sharing_a_rank_(processes_that_share_a_rank(profile)),
      has_unseen_work_(!profile.run.losses.empty() ||
                       std::ranges::any_of(profile.threads, &profile::Thread::is_unseen)) {
    for (Crew& crew : crews_) {
        crew.maybe_suspended = analysis::seconds_maybe_suspended(profile, threads_of(crew));
        for (Lane& lane : crew.lanes) measure(lane);
        if (crew.ranks > 1) {
            mark_staging(profile, crew);
            find_ranks_that_poll(crew);
        }
        for (Lane& lane : crew.lanes)
            lane.maybe_suspended_in_calls =
                std::max(crew.maybe_suspended - lane.unexplained_sleep - lane.mpi.exact, 0.0);
    }
    find_elapsed_time();
}

Job::~Job() = default;

bool Job::is_work(uint32_t thread, const analysis::Charge& charge, profile::MetricId clock) const {
    const Stack& stack = stacks[charge.node];
    if (stack.mpi_call == MpiCallKind::own_io || charge.activity == gpu_wait_) return true;
    if (!analysis::is_work(profile, charge.activity)) return false;
    if (clock == profile::kCpuTime) return true;
    // Timers and counters of events are read as files are.
    if (waits_on(charge, "[other descriptors]")) return false;
    if (waits_on_pipe(charge) && sharing_a_rank_.contains(profile.threads[thread].process)) return false;
    if (stack.library == profile::CodeKind::io)
        return !hangs_in_io(thread) || charge.node != profile.threads[thread].last_place->node;
    // Only in MPI and OpenMP is a pause known to hold others up. Any other thread may pause for want of work.
    const profile::Thread& sleeper = profile.threads[thread];
    return stack.is_pause && !polling_threads_.contains(thread) &&
           (sleeper.openmp_number || (sleeper.main && profile.processes[sleeper.process].rank));
}

void Job::add_charge(Lane& lane, uint32_t thread, const analysis::Charge& charge, profile::MetricId clock) const {
    if (selection.is_of_process(charge)) return;
    const double seconds = charge.tally.value;
    const bool off_cpu = clock == profile::kOffCpuTime;
    const Stack& stack = stacks[charge.node];
    lane.all += seconds;
    if (!off_cpu) lane.on_cpu += charge.tally;
    const bool pauses = off_cpu && stack.is_pause && charge.activity != cpu_queue_;
    const bool polls = pauses && polling_threads_.contains(thread);
    if (pauses && !polls) lane.in_pauses += seconds;
    if (is_work(thread, charge, clock)) {
        lane.work += charge.tally;
        if (off_cpu && stack.library == profile::CodeKind::io) lane.blocked_in_io += seconds;
        if (waits_on_pipe(charge)) lane.blocked_on_pipes += seconds;
    } else if (charge.activity == profile::kMpi || polls) {
        lane.mpi += charge.tally;
        if (stack.mpi_call == MpiCallKind::transfer) lane.mpi_transfers += seconds;
        if (stack.mpi_call == MpiCallKind::shared_io) lane.mpi_shared_io += seconds;
        if (stack.mpi_call == MpiCallKind::start_or_end) {
            lane.mpi_start_and_end += seconds;
            if (profile.function_at(stack.entry).name.starts_with("MPI_Init")) lane.mpi_start += seconds;
        } else if (off_cpu && !cpu_queue_) {
            // Format 1 doesn't tell queuing from sleep.
            lane.stalled += seconds;
        }
    } else if (charge.activity == profile::kOpenMpWait) {
        const profile::Marker marker = profile.function_at(charge.node).marker;
        if (marker == profile::Marker::openmp_barrier) lane.at_barriers += seconds;
        if (marker == profile::Marker::openmp_lock) lane.at_locks += seconds;
    } else if (charge.activity == cpu_queue_) {
        lane.queued_outside_waits += seconds;
    } else if (off_cpu) {
        lane.stalled += seconds;
        const profile::Function& call = profile.function_at(charge.node);
        if (call.marker == profile::Marker::unattributed) lane.unexplained_sleep += seconds;
        if (profile::waits_for_threads(call) || (profile::naps_or_polls(call) && !profile.threads[thread].main))
            lane.idle += seconds;
    }
}

void Job::measure(Lane& lane) const {
    double life = 0;
    for (const uint32_t id : lane.threads) {
        const profile::Thread& thread = profile.threads[id];
        life += thread.end - thread.start;
        lane.queued += thread.queued_seconds;
        for (const profile::MetricId clock : {profile::kCpuTime, profile::kOffCpuTime}) {
            for (const analysis::Charge& charge : selection.charges(id, clock)) add_charge(lane, id, charge, clock);
        }
    }
    // The kernel's figure is for the whole life.
    if (!selection.filters().time_range.empty() && life > lane.all) lane.queued *= lane.all / life;
    lane.queued = std::max(lane.queued, lane.queued_outside_waits);
    lane.stalled += lane.queued;
    lane.period = lane.on_cpu.sampled() > 0 && lane.on_cpu.samples > 0 ? lane.on_cpu.squares / lane.on_cpu.sampled()
                                                                       : 1.0 / std::max(profile.run.rate, 1U);
}

/// A rank that sleeps while the busiest one neither sleeps nor waits for it has held nobody up.
void Job::find_ranks_that_poll(Crew& crew) {
    const Lane& busiest = *std::ranges::max_element(
        crew.lanes, {}, [](const Lane& lane) { return lane.is_staging ? -1 : lane.work.value - lane.in_pauses; });
    const double idle = busiest.in_pauses + busiest.mpi.value - busiest.mpi_start_and_end;
    for (Lane& lane : crew.lanes) {
        const bool is_main = profile.threads[lane.threads.front()].main;
        if (!is_main || lane.in_pauses < std::max(2 * idle, kLeastSeconds) || busiest.mpi.empty() || lane.mpi.empty())
            continue;
        const double lead = busiest.work.value - (lane.work.value - lane.in_pauses);
        if (lead < (lane.in_pauses - crew.maybe_suspended) / 2) continue;
        polling_threads_.insert(lane.threads.begin(), lane.threads.end());
        measure(lane = {lane.threads, lane.process, lane.rank, lane.openmp_number});
    }
}

void Job::find_elapsed_time() {
    elapsed_ = selection.elapsed_seconds();
    if (const std::string& range = selection.filters().time_range; !range.empty()) {
        const table::Interval seconds = analysis::seconds_in(range);
        elapsed_ = std::min(elapsed_, std::min(seconds.high, profile.run.seconds) - seconds.low);
    }
    double most_work = 0;
    for (const Crew& crew : crews_) {
        double lost = 0;
        for (const Lane& lane : crew.lanes) {
            const double suspended = crew.maybe_suspended > 0 ? lane.unexplained_sleep : 0;
            lost = std::max(lost, lane.queued + suspended + profile.threads[lane.threads.front()].paused_seconds);
            most_work = std::max(most_work, lane.work.value);
        }
        elapsed_ -= lost * crew.weight();
    }
    elapsed_ = std::max(elapsed_, most_work);
}

bool Job::is_worth(double seconds, double least_share) const {
    return seconds >= kLeastSeconds && seconds >= least_share * elapsed_;
}

bool Job::has_lasted_since(double since) const {
    return profile.run.seconds - since >= std::clamp(kLeastShare * profile.run.seconds, kShortestHang, kSurelyAHang);
}

bool Job::hangs_in_io(uint32_t thread) const {
    const auto& place = profile.threads[thread].last_place;
    if (!place || place->state != profile::LastPlace::State::blocked) return false;
    const Stack& stack = stacks[place->node];
    const double since = profile.processes[profile.threads[thread].process].start + place->since;
    // One call can rightly move a large file.
    return stack.library == profile::CodeKind::io &&
           (stack.reads_text ? has_lasted_since(since) : profile.run.seconds - since >= kSurelyAHang);
}

bool Job::knows_times() const {
    return profile::is_small_run(profile.processes.size(), profile.run.seconds) &&
           profile.joined_slice_nanoseconds == 0;
}

double Job::cpus_for(std::span<const Lane* const> lanes) const {
    std::vector<uint32_t> threads;
    for (const Lane* lane : lanes) threads.push_back(lane->threads.front());
    return static_cast<double>(analysis::cpus_for(profile, threads));
}

const std::vector<Unevenness>& Job::unevenness() const {
    if (unevenness_.empty()) unevenness_ = unevenness_of(*this);
    return unevenness_;
}

double seconds_together(const profile::Profile& profile, const Lane& one, const Lane& other) {
    const double start =
        std::max(profile.threads[one.threads.front()].start, profile.threads[other.threads.front()].start);
    const double end = std::min(profile.threads[one.threads.back()].end, profile.threads[other.threads.back()].end);
    return std::max(end - start, 0.0);
}

double seconds_stalled(std::span<const Lane* const> lanes) {
    // Any one stall can hold everyone up, but among many lanes most of them overlap.
    constexpr size_t kApart = 4;
    std::vector<double> stalls;
    for (const Lane* lane : lanes) stalls.push_back(lane->stalled);
    std::ranges::sort(stalls, std::greater{});
    stalls.resize(kApart);
    return std::accumulate(stalls.begin(), stalls.end(), 0.0);
}

}  // namespace strobo::findings

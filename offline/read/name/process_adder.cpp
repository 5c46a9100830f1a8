#include "offline/read/name/process_adder.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <utility>

#include "offline/call_tree/gpu_calls.h"
#include "offline/profile/high_water_mark.h"
#include "offline/profile/small_run.h"
#include "offline/read/name/hidden_pace.h"
#include "offline/read/name/last_places.h"
#include "offline/read/name/memory.h"
#include "offline/read/name/queuing_on_waking.h"
#include "offline/read/name/remarks.h"
#include "offline/read/slices.h"
#include "offline/read/source/source_text.h"
#include "offline/read/weigh/audit.h"
#include "offline/read/weigh/fault_times.h"
#include "offline/read/weigh/tick_facts.h"

namespace strobo::read {
namespace {

/// The collector copies the map only now and then. Where the process was killed or is running on this host, the
/// original has the rest, unless a later process with that pid has replaced it.
void complete_jit_map(records::Recording& recording, const std::filesystem::path& file) {
    utsname system{};
    if (recording.end || !recording.header || uname(&system) != 0 || recording.header->host != system.nodename) return;
    const std::string path = fmt::format("/tmp/perf-{}.map", recording.header->pid);
    struct stat map {};
    struct stat own {};
    if (lstat(path.c_str(), &map) != 0 || stat(file.c_str(), &own) != 0) return;
    // File times are coarse, and a thread tells of itself only once a slice.
    const double age = static_cast<double>(symbols::mtime_of(map)) - static_cast<double>(recording.header->start_time);
    const bool in_its_life = age > -0.02 / kNanosecond && age < 1.02 * last_sign_of_life(recording) + 1 / kNanosecond;
    if (!S_ISREG(map.st_mode) || map.st_uid != own.st_uid || !in_its_life) return;
    auto text = text_of_file(path, records::kMaxJitMapBytes);
    if (text && text->starts_with(recording.jit_map)) recording.jit_map = std::move(*text);
}

/// Every reading of such a process sees its slices, so figures may depend on those.
bool is_of_small_job(const records::Header& header) {
    return !header.rank || profile::has_few_processes(header.job_size.value_or(0));
}

}  // namespace

ProcessAdder::ProcessAdder(Part& part, symbols::Binaries& binaries, LoadedSpins& loaded_spins, Needs needs,
                           Survey survey, Stash stash)
    : part_(part),
      needs_(std::move(needs)),
      survey_(survey),
      stash_(std::move(stash)),
      builder_(part.profile),
      tree_(builder_),
      namer_(tree_, binaries),
      loaded_spins_(loaded_spins),
      traits_(part.profile) {}

void ProcessAdder::add_file(const std::filesystem::path& file) {
    add_file(file, [&] { return records::read_recordings(file, *this); });
}

void ProcessAdder::add_file(const std::filesystem::path& file, const std::function<records::FileFaults()>& read) {
    file_ = file;
    unnamed_ = {};
    const size_t first = part_.images.size();
    records::FileFaults faults = read();
    if (first < part_.images.size()) part_.images[first].is_first_of_file = true;

    profile::Run& run = part_.profile.run;
    for (const int error : faults.marked_errors) {
        add_once(run.losses, unwritten_part(error));
        add_once(run.losses, "Whole processes may be missing for lack of room, and their time is in no figure.");
    }
    if (unnamed_.matters() && faults.warnings.empty()) run.warnings.push_back(unnamed_.warning(file));
    std::ranges::move(faults.warnings, std::back_inserter(run.warnings));
}

bool ProcessAdder::sums_will_do(const records::Header& header) const {
    if (!needs_.selects_rank(header.rank)) return true;
    if (is_of_small_job(header)) return false;
    if (needs_.slices_if_small && profile::has_few_processes(survey_.selected_processes)) return false;
    // Whether it has a pool of threads is not known yet.
    return needs_.time == Needs::Time::totals && !needs_.has_range() && header.rank &&
           !needs_.compares_threads_of_ranks;
}

bool ProcessAdder::needs_slices(const records::Recording& summed) const {
    return audits_need_slices(summed) || std::ranges::any_of(summed.threads, [](const auto& thread) {
               return depend_on_their_slices(thread.second.entries);
           });
}

size_t ProcessAdder::most_stacks() const { return tree_.path_count() > kMostStacks ? kMostFurtherStacks : kMostStacks; }

records::FrameRoles ProcessAdder::frame_roles(const records::Recording& recording) {
    namer_.begin_process(recording);
    // Stacks are cut at a call to a GPU's runtime, as they are at one to MPI.
    std::set<uint32_t> gpu_runtimes;
    for (const auto& [id, module] : recording.modules) {
        if (call_tree::is_gpu_runtime(module.path.substr(module.path.rfind('/') + 1))) gpu_runtimes.insert(id);
    }
    return [this, gpu_runtimes](format::Frame frame) {
        if (gpu_runtimes.contains(frame.module())) return records::FrameRole::mpi;
        if (frame.module() == 0 && frame.offset() <= format::kCountAtEnd.offset()) return records::FrameRole::other;
        const call_tree::Role role = tree_.role_of_call(namer_.call_of(frame));
        if (role == call_tree::Role::program) return records::FrameRole::program;
        return role == call_tree::Role::mpi_library ? records::FrameRole::mpi : records::FrameRole::other;
    };
}

void ProcessAdder::take(records::Recording recording) {
    if (recording.loss.error != 0) add_once(part_.profile.run.losses, unwritten_part(recording.loss.error));
    if (!recording.header && recording.threads.empty() && recording.loss.samples == 0) return;
    const size_t refuted = settle_audits(recording);
    add_time_of_open_waits(recording, last_sign_of_life(recording));
    // Format 1 keeps the figures that it was released with.
    if (recording.header && recording.header->loading_cost) {
        if (!activities_) activities_.emplace(builder_);
        // A process that was killed before its first sample still counts.
        if (recording.threads.empty()) recording.threads[0].latest.tid = recording.header->pid;
    }
    complete_jit_map(recording, file_);
    add_process(recording);
    part_.images.back().count(Image::out_of_step_with_tick, refuted);
    add_remarks(recording, part_.profile.run);
    add_regions(recording);
    settle_memory(recording);
    amounts_.emplace(recording, builder_);

    const size_t first_thread = part_.profile.threads.size();
    for (const auto& [serial, thread] : recording.threads) {
        add_thread(thread, recording.end.has_value());
        part_.profile.threads.back().tick = tick_facts_of(thread, recording.header);
    }

    unnamed_.add(recording);
    namer_.begin_process(recording);
    if (bool& was_killed = part_.profile.processes.back().was_killed; was_killed && namer_.runs_go())
        was_killed = false;
    paths_ = {profile::Node::kWholeRoot, profile::Node::kCutRoot};
    for (const records::Node& node : std::span(recording.nodes).subspan(format::kFirstNode)) {
        paths_.push_back(tree_.extend(paths_[node.parent], namer_.call_of(node.frame)));
    }
    doubt_hidden_pace(recording, first_thread);
    if (!recording.end) add_last_places(recording, first_thread);
    if (recording.header && recording.header->loading_cost) mark_faulting_samples(recording);
    size_t id = first_thread;
    for (auto& [serial, thread] : recording.threads)
        split_off_queuing_on_waking(thread.entries, part_.profile.threads[id++]);
    reduce_entries(recording, first_thread);
    part_.sampled_code.add(recording);
    id = first_thread;
    for (auto& [serial, thread] : recording.threads) {
        add_costs(thread, recording.end.has_value(), part_.profile.threads[id++]);
        thread.entries = std::vector<records::Entry>();
    }
    amounts_->add_up(std::span(part_.profile.threads).subspan(first_thread));
    if (const auto resident = amounts_->metric_of(format::Amount::resident_bytes);
        resident && !profile::has_few_processes(survey_.selected_processes) &&
        part_.reductions[first_thread].grain.keeps_none() && !stash_)
        profile::thin_resident_memory(part_.profile.threads[first_thread].costs, *resident);
    add_region_totals(recording, first_thread);
    add_remainder(recording, first_thread);
    part_.reductions.resize(part_.profile.threads.size(),
                            recording.threads.empty() ? Reduction{} : Reduction{part_.reductions[first_thread].grain});
    drop_unneeded_costs(first_thread);
}

void ProcessAdder::mark_faulting_samples(records::Recording& recording) const {
    if (!is_of_small_job(*recording.header)) return;
    for (size_t column = 0; column < metrics_.size(); ++column) {
        if (part_.profile.metrics[metrics_[column]].name == profile::kPageFaults)
            mark_samples_beside_faults(recording, column);
    }
}

void ProcessAdder::doubt_hidden_pace(const records::Recording& recording, size_t first_thread) {
    const std::optional<HiddenPace> pace = hidden_pace_of(recording, namer_, loaded_spins_);
    if (!pace) return;
    add_once(part_.profile.run.notes, pace->note);
    for (const auto& [serial, recorded] : recording.threads) {
        profile::Thread& thread = part_.profile.threads[first_thread++];
        if ((recorded.latest.flags & pace->threads) != 0)
            thread.doubtful_seconds = thread.tick.paced_seconds = thread.cpu_seconds;
    }
}

/// A call can wait only in a loop. So a sample in it that lies in none shows that it has just begun or is about to end.
bool ProcessAdder::is_on_straight_path_in_mpi(const records::Recording& recording, const records::Entry& entry) {
    std::vector<format::Frame> frames{entry.frame};
    uint32_t id = entry.callers;
    for (; id >= format::kFirstNode; id = recording.nodes[id].parent) frames.push_back(recording.nodes[id].frame);
    const auto entered = std::find_if(frames.rbegin(), frames.rend(), [&](format::Frame frame) {
        return tree_.role_of_call(namer_.call_of(frame)) == call_tree::Role::mpi_library;
    });
    return id == format::kWholeRoot && std::all_of(entered, frames.rend(), [&](format::Frame frame) {
               return outlines_.at(namer_.binary_of(frame), frame.offset()).is_straight;
           });
}

void ProcessAdder::add_last_places(const records::Recording& recording, size_t first_thread) {
    constexpr double kSlack = 0.5;
    std::map<uint64_t, const records::OpenWait*> waits;
    for (const records::OpenWait& wait : recording.open_waits) waits[wait.thread.serial] = &wait;
    size_t id = first_thread;
    for (const auto& [serial, recorded] : recording.threads) {
        std::optional<profile::LastPlace> place;
        if (const auto found = waits.find(serial); found != waits.end()) {
            const records::OpenWait& wait = *found->second;
            call_tree::CallTree::Path path = wait.whole ? profile::Node::kWholeRoot : profile::Node::kCutRoot;
            for (size_t depth = wait.frames.size(); depth-- > 0;)
                path = tree_.extend(path, namer_.call_of(wait.frames[depth]));
            place = {wait.is_parked ? profile::LastPlace::State::parked : profile::LastPlace::State::blocked,
                     tree_.place(path, wait.openmp).node, wait.thread.last_seen * kNanosecond};
        }
        // A wait that polls is in a brief call nearly all the time, and only its samples tell since when.
        if ((recorded.latest.flags & format::thread_ended) == 0) {
            const auto place_of = [&](const records::Entry& entry) {
                return tree_.place(tree_.extend(paths_[entry.callers], namer_.call_of(entry.frame)), entry.openmp);
            };
            const auto sampled = last_sampled_place(
                part_.profile, recorded, place_of,
                [&](const records::Entry& entry) { return is_on_straight_path_in_mpi(recording, entry); });
            if (!place ||
                (sampled && sampled->node == place->node && sampled->state == profile::LastPlace::State::spinning &&
                 sampled->since < place->since - kSlack))
                place = sampled;
        }
        part_.profile.threads[id++].last_place = place;
    }
}

void ProcessAdder::reduce_entries(records::Recording& recording, size_t first_thread) {
    const auto threads = std::span(part_.profile.threads).subspan(first_thread);
    const bool has_pool = may_have_pool(threads);
    const double offset =
        recording.header ? static_cast<double>(recording.header->start_time - survey_.start_time) * kNanosecond : 0;
    auto thread = threads.begin();
    for (auto& [serial, recorded] : recording.threads) {
        profile::Thread in_run = *thread;
        in_run.start += offset;
        in_run.end += offset;
        const TimeGrain grain =
            TimeGrain::needed(needs_, survey_.selected_processes, part_.profile.processes.back(), in_run, has_pool);
        Reduction& reduction = part_.reductions.emplace_back(Reduction{grain});
        if (!recording.summed_over_time)
            reduction.recorded = join_slices_early(recorded.entries, grain, *thread, offset);
        ++thread;
    }
}

void ProcessAdder::drop_unneeded_costs(size_t first_thread) {
    const auto threads = std::span(part_.profile.threads).subspan(first_thread);
    if (stash_) part_.images.back().stashed_as = stash_(threads);
    if (!stash_ && needs_.selects_rank(part_.profile.processes.back().rank)) return;
    traits_.update();
    for (profile::Thread& thread : threads) {
        if (stash_ || !shows_parallel_code(thread)) keep_only_sums(thread.costs, traits_);
    }
}

}  // namespace strobo::read

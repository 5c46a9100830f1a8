#include "offline/read/name/process_adder.h"
#include "offline/profile/high_water_mark.h"
#include "offline/profile/small_run.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <utility>

#include "offline/call_tree/gpu_calls.h"
#include "offline/read/name/last_places.h"
#include "offline/read/name/memory.h"
#include "offline/read/slices.h"
#include "offline/read/source/source_text.h"
#include "offline/read/weigh/audit.h"
#include "offline/read/weigh/tick_facts.h"
#include "runtime/safe/format/loss_cause.h"

namespace strobo::read {
namespace {

using format::Measure;

/// In nanoseconds since the process's start.
double last_sign_of_life(const records::Recording& recording) {
    double last = recording.end ? recording.end->time : 0;
    for (const auto& [serial, thread] : recording.threads) last = std::max(last, thread.latest.last_seen);
    return last;
}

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

profile::Process::Ending ending_of(const records::Recording& recording) {
    using enum profile::Process::Ending;
    if (!recording.end) return killed_or_running;
    if (recording.end->ending == format::Ending::stopped) return sampling_stopped;
    return recording.end->ending == format::Ending::exec ? replaced_by_exec : exited;
}

/// Missing where several threads tried an exec, since it is not recorded which of them got through.
std::vector<std::optional<double>> counts_at_end_of(const records::Recording& recording, size_t events) {
    std::vector<std::optional<double>> counts(events);
    std::optional<uint64_t> ender;
    for (const auto& [serial, thread] : recording.threads) {
        for (const records::Entry& entry : thread.entries) {
            const size_t column = entry.measure - static_cast<size_t>(Measure::overflow);
            if (entry.frame != format::kCountAtEnd || column >= events) continue;
            if (std::exchange(ender, serial).value_or(serial) != serial) return {};
            counts[column] = counts[column].value_or(0) + entry.value;
        }
    }
    return counts;
}

profile::CpuList list_of_ranges(const std::vector<format::CpuRange>& ranges) {
    if (ranges.size() == 1 && ranges[0].step == 1 && ranges[0].count > 1)
        return fmt::format("{}-{}", +ranges[0].first, ranges[0].first + ranges[0].count - 1);
    std::set<uint32_t> cpus;
    for (const format::CpuRange range : ranges) {
        for (uint32_t i = 0; i < range.count; ++i) cpus.insert(range.first + i * range.step);
    }
    return profile::list_of_cpus(cpus);
}

void add_once(std::vector<std::string>& texts, const std::string& text) {
    // Finishing removes all repeats. This only keeps ten thousand ranks from piling up the same few.
    constexpr ptrdiff_t kRecent = 16;
    const auto recent = texts.end() - std::min(std::ssize(texts), kRecent);
    if (std::find(recent, texts.end(), text) == texts.end()) texts.push_back(text);
}

std::string unwritten_part(int error) {
    return fmt::format("Part of the profile could not be written: {}.", format::loss_cause(error));
}

std::string note_of_folding(records::Folding folding) {
    return fmt::format(
        "There are too many distinct stacks, so the rarest are folded, and [...] marks them. Self figures are "
        "complete, except under --function. {}",
        folding == records::Folding::order_lost
            ? "So are totals, but the order of the frames between the marks is lost."
            : "[unknown callers] stands for frames that are left out, and totals that they may add to are missing.");
}

}  // namespace

ProcessAdder::ProcessAdder(Part& part, symbols::Binaries& binaries, Needs needs, Survey survey, Stash stash)
    : part_(part),
      needs_(std::move(needs)),
      survey_(survey),
      stash_(std::move(stash)),
      builder_(part.profile),
      tree_(builder_),
      namer_(tree_, binaries),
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
    add_remarks(recording);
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
    paths_ = {profile::Node::kWholeRoot, profile::Node::kCutRoot};
    for (const records::Node& node : std::span(recording.nodes).subspan(format::kFirstNode)) {
        paths_.push_back(tree_.extend(paths_[node.parent], namer_.call_of(node.frame)));
    }
    if (!recording.end) add_last_places(recording, first_thread);
    reduce_entries(recording, first_thread);
    part_.sampled_code.add(recording);
    size_t id = first_thread;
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
    part_.reductions.resize(part_.profile.threads.size());
    drop_unneeded_costs(first_thread);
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
            place = {profile::LastPlace::State::blocked, tree_.place(path, wait.openmp).node,
                     wait.thread.last_seen * kNanosecond};
        }
        // A wait that polls is in a brief call nearly all the time, and only its samples tell since when.
        if ((recorded.latest.flags & format::thread_ended) == 0) {
            const auto sampled = last_sampled_place(part_.profile, recorded, [&](const records::Entry& entry) {
                return tree_.place(tree_.extend(paths_[entry.callers], namer_.call_of(entry.frame)), entry.openmp);
            });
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

void ProcessAdder::add_process(const records::Recording& recording) {
    const records::Header header = recording.header.value_or(records::Header{.command = {file_.filename()}});
    profile::Process process{header.host, header.pid, header.rank, header.command};
    process.ending = ending_of(recording);
    process.end = last_sign_of_life(recording) * kNanosecond;
    process.is_gone = is_known_to_be_gone(recording, last_sign_of_life(recording));
    process.lost_samples = recording.loss.samples;
    process.lost_seconds = recording.loss.cpu * kNanosecond;
    part_.profile.processes.push_back(std::move(process));

    Image& image = part_.images.emplace_back(Image{recording.header});
    // Only the leading process's are shown, and a large job would hold many copies.
    constexpr uint32_t kRanksThatMayLead = 1024;
    if (header.rank.value_or(0) >= kRanksThatMayLead) image.header->host_facts.variables = std::vector<std::string>();
    if (recording.end) {
        image.cpu_at_end = recording.end->cpu;
        if (recording.end->ending == format::Ending::exec) image.next_program = recording.end->reason;
        image.own_cpu = recording.end->own_cpu;
        image.own_calibrated_cpu = recording.end->own_calibrated_cpu;
    }
    image.counted_seconds.resize(header.events.size());
    if (ending_of(recording) == profile::Process::Ending::replaced_by_exec)
        image.counts_at_end = counts_at_end_of(recording, header.events.size());
    metrics_.clear();
    for (const std::string& event : header.events) metrics_.push_back(builder_.metric({event}));
}

void ProcessAdder::add_remarks(const records::Recording& recording) {
    profile::Run& run = part_.profile.run;
    if (recording.header) {
        for (const std::string& note : recording.header->notes) add_once(run.notes, note);
    }
    if (const std::string note = note_of_unread_python(recording); !note.empty()) add_once(run.notes, note);
    for (const records::Note& note : recording.notes) {
        add_once(note.loss ? run.losses : note.from_program ? run.program_notes : run.notes, note.text);
    }
    if (recording.folding != records::Folding::none) add_once(run.notes, note_of_folding(recording.folding));
    if (const std::string note = note_of_silence(recording, last_sign_of_life(recording)); !note.empty())
        run.notes.push_back(note);
    if (const auto& end = recording.end; end && end->ending == format::Ending::stopped) {
        const profile::Process& process = part_.profile.processes.back();
        run.losses.push_back(fmt::format("Process {} has no samples after its first {:.2f} s: {}.", process.pid,
                                         end->time * kNanosecond,
                                         end->reason.empty() ? "it confined itself" : end->reason));
    }
}

void ProcessAdder::add_regions(const records::Recording& recording) {
    regions_.clear();
    // A region is first entered inside its parent, so it has the higher id.
    for (const auto& [id, region] : recording.regions) {
        const auto parent = regions_.find(region.parent);
        if (id != 0) regions_[id] = builder_.region(parent != regions_.end() ? parent->second : 0, region.name);
    }
}

void ProcessAdder::add_region_totals(const records::Recording& recording, size_t first_thread) {
    auto& threads = part_.profile.threads;
    std::map<int, uint32_t> by_tid;
    for (size_t i = first_thread; i < threads.size(); ++i) by_tid[threads[i].tid] = i;
    for (const auto& [key, totals] : recording.region_totals) {
        const auto region = regions_.find(totals.id);
        if (region == regions_.end()) continue;
        const auto [thread, is_unsampled] = by_tid.try_emplace(totals.tid, threads.size());
        if (is_unsampled) threads.push_back({static_cast<uint32_t>(part_.images.size() - 1), totals.tid});
        part_.profile.regions[region->second].totals.push_back(
            {thread->second, totals.calls, totals.wall * kNanosecond, totals.cpu * kNanosecond, totals.events});
    }
}

profile::Cost ProcessAdder::cost_of(const records::Entry& entry, call_tree::CallTree::Path callers,
                                    profile::MetricId metric) {
    const auto place = tree_.place(tree_.extend(callers, namer_.call_of(entry.frame)), entry.openmp);
    uint16_t region = 0;
    if (entry.region != 0) {
        const auto [known, added] = regions_.try_emplace(entry.region);
        if (added) known->second = builder_.region(0, "[unknown region]");
        region = known->second;
    }
    profile::Cost cost{place.node, entry.samples, entry.value, entry.slice, region, metric, place.activity};
    if (activities_)
        cost.activity = activities_->activity_of(place.node, place.activity, static_cast<Measure>(entry.measure));
    if (entry.label) cost.label = amounts_->id_of(entry.label);
    cost.set_squares(entry.squares);
    return cost;
}

void ProcessAdder::add_thread(const records::RecordedThread& recorded, bool process_ended) {
    const records::Thread& latest = recorded.latest;
    profile::Thread thread{static_cast<uint32_t>(part_.images.size() - 1), latest.tid, latest.name,
                           latest.openmp_number, latest.serial == 0};
    double cpu = 0;
    double paused = 0;
    double queued = 0;
    for (const records::Entry& entry : recorded.entries) {
        if (entry.value < 0) continue;
        if (static_cast<Measure>(entry.measure) == Measure::cpu) cpu += entry.value;
        if (static_cast<Measure>(entry.measure) == Measure::paused) paused += entry.value;
        if (static_cast<Measure>(entry.measure) == Measure::queued) queued += entry.value;
    }
    const bool thread_ended = (latest.flags & format::thread_ended) != 0;
    const bool has_timer = (latest.flags & format::thread_without_timer) == 0;
    Image& image = part_.images.back();
    image.count_flags(latest.flags);
    image.children_cpu = std::max(image.children_cpu, latest.children_cpu);
    thread.cpu_seconds =
        (thread_ended || process_ended ? latest.cpu : std::max(latest.cpu, cpu + paused)) * kNanosecond;
    thread.paused_seconds = paused * kNanosecond;
    thread.calibrated_overhead_seconds = latest.calibrated_overhead * kNanosecond;
    thread.overhead_seconds = latest.overhead * kNanosecond + thread.calibrated_overhead_seconds;
    thread.doubtful_seconds = std::min(latest.doubtful_cpu * kNanosecond, thread.cpu_seconds);
    thread.queued_seconds = latest.queued.value_or(queued) * kNanosecond;
    if (latest.queued) thread.unplaced_queue_seconds = std::max(*latest.queued - queued, 0.0) * kNanosecond;
    thread.allowed_cpus = list_of_ranges(latest.allowed_cpus);
    thread.start = latest.start * kNanosecond;
    // A thread that would have been sampled had it run, and was not, has slept since it was last seen.
    const double seen = std::max(latest.last_seen * kNanosecond, thread.start + thread.cpu_seconds);
    profile::Process& process = part_.profile.processes.back();
    process.end = std::max(process.end, seen);
    thread.end = thread_ended || !has_timer ? seen : process.end;
    part_.profile.threads.push_back(std::move(thread));
}

void ProcessAdder::add_costs(const records::RecordedThread& recorded, bool process_ended, profile::Thread& thread) {
    const records::Thread& latest = recorded.latest;
    const bool is_final = (latest.flags & format::thread_ended) != 0 || process_ended;
    std::vector<EventEvidence> events(std::min(latest.events.size(), metrics_.size()));
    for (size_t i = 0; i < events.size(); ++i) events[i] = {latest.events[i], is_final};

    std::vector<const records::Entry*> amounts;
    thread.costs.reserve(recorded.entries.size());
    for (const records::Entry& entry : recorded.entries) {
        const auto measure = static_cast<Measure>(entry.measure);
        const size_t column =
            static_cast<size_t>(entry.measure - static_cast<int>(Measure::overflow)) % format::kMaxEvents;
        if (measure < Measure::overflow && entry.value < 0) continue;
        if (measure == Measure::cpu || format::is_off_cpu(measure)) {
            const bool on_cpu = measure == Measure::cpu;
            thread.costs.push_back(
                cost_of(entry, paths_[entry.callers], on_cpu ? profile::kCpuTime : profile::kOffCpuTime));
        } else if (format::is_amount(entry.measure)) {
            amounts.push_back(&entry);
        } else if (measure < Measure::overflow || column >= events.size() || entry.frame == format::kCountAtEnd) {
            continue;
        } else if (entry.measure >= records::Entry::kDelta) {
            events[column].deltas.push_back(cost_of(entry, paths_[entry.callers], metrics_[column]));
        } else if (entry.frame == format::kNoFrame) {
            events[column].unplaced_overflows += entry.value;
        } else {
            events[column].overflows.push_back(cost_of(entry, profile::Node::kStacklessRoot, metrics_[column]));
        }
    }
    // Sums of whole nanoseconds are exact in any order.
    profile::compact(thread.costs);
    for (profile::Cost& cost : thread.costs) cost.value *= kNanosecond;

    for (size_t i = 0; i < events.size(); ++i) add_event(i, std::move(events[i]), thread);
    for (const records::Entry* entry : amounts) add_amount(*entry, thread);
    thread.costs.shrink_to_fit();
}

void ProcessAdder::add_amount(const records::Entry& entry, profile::Thread& thread) {
    const auto metric = amounts_->metric_of(format::amount_of(entry.measure));
    if (!metric || (entry.value <= 0 && !format::is_level(entry.measure))) return;
    profile::Cost& cost = thread.costs.emplace_back(cost_of(entry, paths_[entry.callers], *metric));
    if (entry.frame == format::kNoFrame)
        cost.node = builder_.marker_node(profile::Node::kStacklessRoot, profile::Marker::unattributed);
}

void ProcessAdder::add_event(size_t column, EventEvidence evidence, profile::Thread& thread) {
    const profile::MetricId metric = metrics_[column];
    profile::Metric& event = part_.profile.metrics[metric];
    thread.totals.resize(part_.profile.metrics.size());
    if ((evidence.total.status & format::event_counted) == 0 || thread.totals[metric]) return;
    if (!is_possible(evidence, thread.cpu_seconds)) {
        add_once(part_.profile.run.warnings,
                 fmt::format("The count of {} is impossible on some threads, and is left out there: it is negative, or "
                             "far more than their CPU time allows.",
                             event.name));
        return;
    }
    if ((evidence.total.status & format::event_lost) != 0) {
        add_once(part_.profile.run.warnings,
                 fmt::format("Counting of {} stopped early on some threads, so its figures are too low.", event.name));
    }
    auto& [seconds, counted] = part_.images.back().counted_seconds[column];
    seconds += thread.cpu_seconds;
    counted += thread.cpu_seconds * std::min(evidence.total.share, 1.0);

    profile::compact(evidence.deltas);
    profile::compact(evidence.overflows);
    const EventCosts costs = share_out(std::move(evidence));
    event.by_deltas |= costs.by_deltas;
    thread.totals[metric] = costs.total;
    thread.costs.insert(thread.costs.end(), costs.placed.begin(), costs.placed.end());
    if (costs.unplaced > 0) {
        thread.costs.push_back(
            {.node = builder_.marker_node(profile::Node::kStacklessRoot, profile::Marker::unattributed),
             .value = costs.unplaced,
             .slice = slice_at(thread.start),
             .metric = metric});
    }
}

}  // namespace strobo::read

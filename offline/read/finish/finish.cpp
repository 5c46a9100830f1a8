// What can be worked out only when every process of a run is known.

#include "offline/read/finish/finish.h"

#include <fmt/core.h>

#include <map>
#include <unordered_set>

#include "offline/read/finish/hosts.h"
#include "offline/read/finish/process_clocks.h"
#include "offline/read/finish/sample_weights.h"
#include "offline/read/finish/steps.h"
#include "offline/read/finish/tick_doubts.h"
#include "offline/read/finish/uncovered_time.h"
#include "offline/read/finish/unseen_programs.h"
#include "offline/read/name/python_sites.h"
#include "offline/read/parallel.h"
#include "offline/read/slices.h"
#include "offline/symbols/name_warnings.h"
#include "runtime/safe/settings/launchers.h"
#include "runtime/safe/settings/words.h"

namespace strobo::read {
namespace {

using profile::Process;
using profile::Profile;
using Images = std::vector<Image>;
using Completions = std::vector<Completion>;

/// The first process of the lowest rank, or of the run.
const records::Header* leading_header(const Images& images) {
    const auto order = [](const records::Header& header) {
        return std::tuple(!header.rank, header.rank, header.start_time);
    };
    const records::Header* leader = nullptr;
    for (const Image& image : images) {
        if (image.header && (leader == nullptr || order(*image.header) < order(*leader))) leader = &*image.header;
    }
    return leader;
}

bool runs_launcher(const records::Header& header) {
    return !header.command.empty() && settings::is_launcher_program(settings::base_name(header.command.front()));
}

/// A program that is started without a launcher has no rank, and Open MPI then starts a daemon for it.
bool only_launches(const records::Header& header, const records::Header& leader) {
    return leader.rank ? !header.rank : runs_launcher(header) && !runs_launcher(leader);
}

void describe_run(const records::Header& leader, profile::Run& run) {
    run.command = leader.command;
    run.start_time = leader.start_time;
    run.cpu_model = leader.cpu_model;
    run.launcher = leader.launcher;
    run.source = leader.source;
    run.rate = leader.rate;
    run.wall_clock = leader.wall_clock;
    run.stacks = leader.stacks;
    run.job_size = leader.job_size;
}

Completions count_from_start_of_run(const Images& images, Profile& profile) {
    profile::Run& run = profile.run;
    for (const Image& image : images) {
        if (image.header) run.start_time = std::min(run.start_time, image.header->start_time);
    }
    for (size_t i = 0; i < images.size(); ++i) {
        Process& process = profile.processes[i];
        if (images[i].header)
            process.start = static_cast<double>(images[i].header->start_time - run.start_time) * kNanosecond;
        process.end += process.start;
        run.seconds = std::max(run.seconds, process.end);
    }
    Completions completions;
    completions.reserve(profile.threads.size());
    for (profile::Thread& thread : profile.threads) {
        const double offset = profile.processes[thread.process].start;
        thread.start += offset;
        thread.end += offset;
        completions.push_back({offset, thread.start, thread.end});
    }
    return completions;
}

void describe_events(const Images& images, Profile& profile) {
    std::map<std::string, std::pair<double, double>> seconds;
    for (const Image& image : images) {
        for (size_t i = 0; i < image.counted_seconds.size(); ++i) {
            auto& [had, counted] = seconds[image.header->events[i]];
            had += image.counted_seconds[i].first;
            counted += image.counted_seconds[i].second;
        }
    }
    for (profile::Thread& thread : profile.threads) thread.totals.resize(profile.metrics.size());
    for (const profile::MetricId id : profile.events()) {
        profile::Metric& event = profile.metrics[id];
        if (event.on_request) continue;
        if (const auto [had, counted] = seconds[event.name]; had > 0) event.counted_share = counted / had;
        // Default events open at a thread's first sample, so a thread that hardly ran is no cause for a note.
        double all = 0;
        double without = 0;
        for (const profile::Thread& thread : profile.threads) {
            if (thread.name == profile::Thread::kEndsName) continue;
            all += thread.cpu_seconds;
            without += thread.totals[id] ? 0 : thread.cpu_seconds;
        }
        if (without > 0.01 * all && without < all) {
            profile.run.notes.push_back(fmt::format("{} was not counted on threads that have {:.0f}% of the CPU time.",
                                                    event.name, 100 * without / all));
        }
    }
}

void describe_clock_failures(const Images& images, profile::Run& run) {
    const auto tell = [&](std::vector<std::string>& lines, Image::Trouble trouble, const char* text) {
        uint64_t threads = 0;
        for (const Image& image : images) threads += image.troubled_threads.at(trouble);
        if (threads > 0) lines.push_back(fmt::format("{} {} {}", threads, threads == 1 ? "thread" : "threads", text));
    };
    tell(run.warnings, Image::without_timer, "could get no timer (see 'ulimit -i'), so that time is unattributed.");
    tell(run.warnings, Image::without_task_clock, "could get no perf task-clock, and ran at the kernel's tick rate.");
    tell(run.notes, Image::task_clock_closed,
         "switched so often that a task-clock would have been a burden, and ran at the kernel's tick rate meanwhile.");
    tell(run.notes, Image::events_closed,
         "switched so often that the default events were closed meanwhile: page faults are then unattributed, and "
         "hardware counts scaled or missing.");
    tell(run.notes, Image::out_of_step_with_tick,
         "kept step with the kernel's tick, so only the fewer samples taken off the tick are used.");
}

void drop_repeats(std::vector<std::string>& texts) {
    std::unordered_set<std::string> seen;
    std::erase_if(texts, [&](const std::string& text) { return !seen.insert(text).second; });
}

void tidy_remarks(profile::Run& run) {
    constexpr size_t kMostWarnings = 20;
    std::ranges::sort(run.warnings);
    for (auto* texts : {&run.notes, &run.warnings, &run.program_notes, &run.losses}) drop_repeats(*texts);
    // Views look for these, to give the true reason why a name is missing.
    std::stable_partition(run.warnings.begin(), run.warnings.end(), [](const std::string& warning) {
        return warning.ends_with(symbols::kShownAsOffsets) ||
               warning.find(symbols::kUnreadableDebugInfo) != std::string::npos;
    });
    for (auto* texts : {&run.warnings, &run.losses}) {
        if (const size_t count = texts->size(); count > kMostWarnings + 1) {
            texts->resize(kMostWarnings);
            texts->push_back(fmt::format("{} more warnings are left out.", count - kMostWarnings));
        }
    }
}

}  // namespace

Completions finish_all_but_costs(Part& whole, const RunFiles& files) {
    Profile& profile = whole.profile;
    profile::Run& run = profile.run;
    name_unseen_programs(whole.images, run);
    tidy_remarks(run);
    tell_python_files_apart(profile);
    if (profile.processes.empty()) {
        const std::string cause = run.warnings.empty() ? "No process wrote to it." : run.warnings.front();
        const std::string others = files.other_runs.empty()
                                       ? ""
                                       : fmt::format(" The run before it is {}.",
                                                     (files.folder.parent_path() / files.other_runs.back()).string());
        throw std::runtime_error(
            fmt::format("{} holds nothing that can be read. {}{}", files.folder.string(), cause, others));
    }
    run.name = std::filesystem::canonical(files.folder).filename();
    run.other_runs = files.other_runs;
    const records::Header* leader = leading_header(whole.images);
    if (leader != nullptr) {
        describe_run(*leader, run);
        run.hosts = hosts_of(whole.images);
        run.variables = variables_of_job(whole.images, profile, *leader);
        for (size_t i = 0; i < whole.images.size(); ++i) {
            const auto& header = whole.images[i].header;
            profile.processes[i].launcher = header && only_launches(*header, *leader);
        }
    }
    Completions completions = count_from_start_of_run(whole.images, profile);
    if (leader != nullptr) find_steps(whole.images, *leader, profile);
    share_process_clocks(whole.images, profile, completions);
    tell_of_unseen_children(whole.images, profile);
    describe_events(whole.images, profile);
    describe_clock_failures(whole.images, run);
    // Format 1 keeps the figures that it was released with.
    if (leader != nullptr && leader->loading_cost) fit_samples_to_cpu_time(profile, completions);
    add_doubts_of_hosts(profile, completions);
    find_uncovered_time(profile, completions);
    return completions;
}

Profile finish(Part whole, const RunFiles& files) {
    const Completions completions = finish_all_but_costs(whole, files);
    whole.images = Images();
    Profile& profile = whole.profile;
    whole.reductions.resize(profile.threads.size());
    parallel_for(profile.threads.size(), [&](size_t i) {
        complete(profile.threads[i].costs, completions[i], whole.reductions[i], profile.metrics);
    });
    for (const Reduction& reduction : whole.reductions)
        profile.joined_slice_nanoseconds = std::max(profile.joined_slice_nanoseconds, reduction.grain.stretch());
    return std::move(profile);
}

}  // namespace strobo::read

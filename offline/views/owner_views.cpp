// Views with a row for each thread, process, rank or step.

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "offline/analysis/labels.h"
#include "offline/analysis/memory.h"
#include "offline/analysis/steps.h"
#include "offline/views/event_columns.h"
#include "offline/views/function_columns.h"

namespace strobo::views {
namespace {

using analysis::Owner;
using table::Unit;

constexpr size_t kLongestCommand = 200;

struct OwnerCosts {
    analysis::Tally time;
    double cpu_seconds = 0;  ///< By the kernel's clock.
    double beyond_charges = 0;
    double off_cpu = 0, helper_sleep = 0;
    std::vector<double> activities;
    std::vector<metrics::Operand> events;  ///< By metric.
};

metrics::Operand event_of(const analysis::Selection& selection, const Owner& owner, profile::MetricId event) {
    std::vector<uint32_t> threads = owner.threads;
    std::erase_if(threads, [&](uint32_t id) {
        return !selection.profile().threads[id].total(event) ||
               (selection.filters_places() && selection.is_total_only(event, id));
    });
    if (threads.empty()) return {};
    const analysis::Tally tally = selection.figure_of(threads, event);
    metrics::Operand figure{tally.value};
    if (selection.filters_costs()) figure.samples = std::lround(tally.samples);
    return figure;
}

/// The one sample of a brief thread also stands for others that got none. Its own time is known from the kernel's
/// clock, so this gives how much more it took than its charges say.
double cpu_beyond_charges(const analysis::Selection& selection, uint32_t id) {
    // Format 1, which has no such node, keeps the figures that it was released with.
    if (selection.filters_costs() || !selection.start_up_node()) return 0;
    const profile::Thread& thread = selection.profile().threads[id];
    double seconds = thread.cpu_seconds - thread.paused_seconds + thread.startup_seconds + thread.collector_seconds;
    for (const analysis::Charge& charge : selection.charges(id, profile::kCpuTime)) seconds -= charge.tally.value;
    constexpr double kRoundingError = 1e-5;
    return std::abs(seconds) > kRoundingError ? seconds : 0;
}

/// Time that no sample saw has no known activity, and an excess comes off what the samples saw.
void correct_activities(const analysis::Selection& selection, uint32_t id, double beyond,
                        std::vector<double>& activities) {
    if (beyond >= 0) {
        activities[profile::kUnknownActivity] += beyond;
        return;
    }
    const std::vector<analysis::Charge> charges = selection.charges(id, profile::kCpuTime);
    double sampled = 0;
    for (const analysis::Charge& charge : charges) sampled += charge.tally.sampled();
    for (const analysis::Charge& charge : charges) {
        if (sampled > 0) activities[charge.activity] += std::max(beyond / sampled, -1.0) * charge.tally.sampled();
    }
}

/// What the collector does on threads of its own is a process's cost, and no thread's.
enum class Rows : uint8_t { threads, processes };

OwnerCosts costs_of(const analysis::Selection& selection, const Owner& owner, Rows rows) {
    const auto counts = [&](const analysis::Charge& charge) {
        return rows == Rows::processes || !selection.is_of_process(charge);
    };
    const profile::Profile& profile = selection.profile();
    OwnerCosts costs{.activities = std::vector<double>(profile.activities.size()),
                     .events = std::vector<metrics::Operand>(profile.metrics.size())};
    for (const profile::MetricId event : profile.events()) costs.events[event] = event_of(selection, owner, event);
    for (const uint32_t id : owner.threads) {
        const profile::Thread& thread = selection.profile().threads[id];
        costs.cpu_seconds += thread.cpu_seconds + thread.startup_seconds;
        for (const analysis::Charge& charge : selection.charges(id, selection.time())) {
            if (counts(charge)) costs.time += charge.tally;
        }
        const double beyond = cpu_beyond_charges(selection, id);
        costs.time += analysis::Tally::of(beyond, 0);
        costs.beyond_charges += beyond;
        for (const analysis::Charge& charge : selection.charges(id, profile::kOffCpuTime)) {
            (thread.helper && owner.threads.size() > 1 ? costs.helper_sleep : costs.off_cpu) += charge.tally.value;
        }

        if (thread.helper) continue;
        for (const analysis::Charge& charge : selection.charges(id, profile::kWallTime)) {
            if (counts(charge)) costs.activities[charge.activity] += charge.tally.value;
        }
        correct_activities(selection, id, beyond, costs.activities);
    }
    return costs;
}

/// Groups are indexes into `owners`.
void add_owner_costs(Sheet& sheet, const Subject& subject, const std::vector<Owner>& owners,
                     Rows rows = Rows::processes) {
    const analysis::Selection& selection = subject.selection;
    std::vector<OwnerCosts> costs;
    costs.reserve(owners.size());
    double all_seconds = subject.summary.time.value;
    for (const Owner& owner : owners)
        all_seconds += costs.emplace_back(costs_of(selection, owner, rows)).beyond_charges;
    const auto& activities = subject.summary.activities;
    const bool waits = subject.summary.several_activities;
    const analysis::Tally whole =
        selection.filters_costs() ? selection.unfiltered(selection.time()) : analysis::Tally{};

    sheet.add({"samples"}, [&](uint32_t row) { return std::lround(costs[row].time.samples); });
    sheet.add({"self_seconds", selection.time() == profile::kCpuTime ? "CPU s" : "wall s", Unit::seconds},
              [&](uint32_t row) { return costs[row].time.value; });
    if (!waits) sheet.mark_telling();
    // An owner's whole time is measured; only a filtered part of it is subject to chance.
    sheet.add({.key = "self_interval", .interval = true},
              [&](uint32_t row) { return analysis::interval_of(costs[row].time, whole); });
    sheet.add({"total_seconds"}, [&](uint32_t row) { return costs[row].time.value; });
    sheet.add({"share", "share", Unit::share, "", Dispensable::context, false, share_note(selection, selection.time())},
              [&](uint32_t row) { return share_cell(costs[row].time.value, all_seconds); });
    sheet.add({"kernel_cpu_seconds"}, [&](uint32_t row) { return costs[row].cpu_seconds; });
    sheet.add({"off_cpu_seconds", "off-CPU s", Unit::seconds}, [&](uint32_t row) { return costs[row].off_cpu; });
    sheet.add({"helper_sleep_seconds"}, [&](uint32_t row) { return costs[row].helper_sleep; });
    for (size_t activity = 0; activity < activities.size(); ++activity) {
        const std::string& name = activities[activity].name;
        const bool shown = waits && activities[activity].seconds > 0 && activities[activity].shown;
        sheet.add({name, shown ? name + " s" : "", Unit::seconds, "activity"},
                  [&](uint32_t row) { return costs[row].activities.at(activity); });
        if (waits && activity == profile::kCompute) sheet.mark_telling();
    }
    add_counts(sheet, [&](uint32_t row, profile::MetricId metric) {
        if (selection.is_event(metric)) return costs[row].events[metric];
        metrics::Operand seconds{costs[row].time.value};
        if (selection.filters_costs()) seconds.samples = std::lround(costs[row].time.samples);
        return seconds;
    });
}

void add_peak_memory(Sheet& sheet, const std::vector<Owner>& owners) {
    const profile::Profile& profile = sheet.selection().profile();
    const bool is_known = analysis::peak_memory_of(profile, sheet.selection().threads()).has_value();
    sheet.add({"peak_memory_bytes", shown_if(is_known, "memory"), Unit::bytes, "", Dispensable::spread},
              [&](uint32_t row) { return table::or_missing(analysis::peak_memory_of(profile, owners[row].threads)); });
}

void add_footnote_of_collector(Sheet& sheet) {
    constexpr double kNoticeable = 0.01;
    const analysis::Selection& selection = sheet.selection();
    double seconds = 0;
    for (const uint32_t id : selection.threads()) seconds += selection.profile().threads[id].collector_seconds;
    if (!selection.filters_costs() && seconds >= kNoticeable * std::max(sheet.subject().summary.time.value, 1.0))
        sheet.add_footnote("strobo's own threads, start and end took a further " + analysis::seconds_label(seconds) +
                           ".");
}

const char* ending_name(profile::Process::Ending ending) {
    return std::array{"exited", "exec", "unfinished", "stopped"}.at(static_cast<size_t>(ending));
}

/// It goes before the rank's, and text has it only where it tells ranks apart.
void add_step_column(Sheet& sheet, const Subject& subject, const std::vector<Owner>& owners) {
    const analysis::Selection& selection = subject.selection;
    sheet.add({"step", shown_if(selection.steps().size() > 1, "step"), Unit::integer}, [&](uint32_t row) {
        return table::or_missing(analysis::step_of(selection.profile(), owners[row].threads.front()));
    });
}

}  // namespace

View thread_view(const Subject& subject) {
    const profile::Profile& profile = subject.selection.profile();
    std::vector<Owner> owners;
    for (const uint32_t id : subject.selection.threads()) owners.push_back({id, {id}});
    const auto thread = [&](uint32_t row) -> auto& { return profile.threads[owners[row].id]; };
    const auto process = [&](uint32_t row) -> auto& { return profile.processes[thread(row).process]; };
    const bool openmp =
        std::ranges::any_of(owners, [&](auto& owner) { return profile.threads[owner.id].openmp_number.has_value(); });

    Sheet sheet(subject, every_group(owners.size()));
    sheet.add({"name"}, [&](uint32_t row) { return thread(row).name; });
    add_step_column(sheet, subject, owners);
    sheet.add({"rank", shown_if(subject.summary.ranks > 0, "rank"), Unit::integer},
              [&](uint32_t row) { return table::or_missing(process(row).rank); });
    sheet.add(
        {"pid", shown_if(subject.summary.processes > std::max<size_t>(subject.summary.ranks, 1), "pid"), Unit::integer},
        [&](uint32_t row) { return int64_t{process(row).pid}; });
    sheet.add({"tid", "tid", Unit::integer},
              [&](uint32_t row) { return thread(row).is_remainder() ? table::Cell{} : int64_t{thread(row).tid}; });
    sheet.add({"openmp_number", shown_if(openmp, "OpenMP"), Unit::integer},
              [&](uint32_t row) { return table::or_missing(thread(row).openmp_number); });
    sheet.add({"main"}, [&](uint32_t row) { return thread(row).main; });
    sheet.add({"helper"}, [&](uint32_t row) { return thread(row).helper; });
    sheet.add({"start_seconds"}, [&](uint32_t row) { return thread(row).start; });
    sheet.add({"end_seconds"}, [&](uint32_t row) { return thread(row).end; });
    sheet.add({"allowed_cpus"}, [&](uint32_t row) {
        return thread(row).allowed_cpus.empty() ? table::Cell{} : thread(row).allowed_cpus;
    });
    sheet.add({"queued_seconds"}, [&](uint32_t row) {
        return thread(row).unplaced_queue_seconds ? thread(row).queued_seconds : table::Cell{};
    });
    add_owner_costs(sheet, subject, owners, Rows::threads);
    add_footnote_of_collector(sheet);
    sheet.add({"", "thread"}, [&](uint32_t row) {
        return thread(row).name + (thread(row).main ? " (main)" : "") + (thread(row).helper ? " (helper)" : "");
    });
    return std::move(sheet).finish(View::Keep::both_ends);
}

View process_view(const Subject& subject) {
    const profile::Profile& profile = subject.selection.profile();
    std::vector<Owner> owners;
    for (const uint32_t id : subject.selection.threads()) {
        if (owners.empty() || owners.back().id != profile.threads[id].process)
            owners.push_back({profile.threads[id].process, {}});
        owners.back().threads.push_back(id);
    }
    const auto process = [&](uint32_t row) -> auto& { return profile.processes[owners[row].id]; };
    const auto program = [&](uint32_t row) { return analysis::program_label(process(row).command); };
    const auto command = [&](uint32_t row) { return analysis::command_label(process(row).command); };

    Sheet sheet(subject, every_group(owners.size()));
    sheet.add({"name"}, program);
    sheet.add({"command"}, command);
    add_step_column(sheet, subject, owners);
    sheet.add({"rank", shown_if(subject.summary.ranks > 0, "rank"), Unit::integer},
              [&](uint32_t row) { return table::or_missing(process(row).rank); });
    sheet.add({"host", shown_if(subject.summary.hosts > 1, "host")}, [&](uint32_t row) { return process(row).host; });
    sheet.add({"pid", "pid", Unit::integer}, [&](uint32_t row) { return int64_t{process(row).pid}; });
    sheet.add({"threads", "threads", Unit::count, "", Dispensable::context},
              [&](uint32_t row) { return analysis::count_threads(subject.selection.profile(), owners[row].threads); });
    sheet.add({"start_seconds"}, [&](uint32_t row) { return process(row).start; });
    sheet.add({"end_seconds"}, [&](uint32_t row) { return process(row).end; });
    add_owner_costs(sheet, subject, owners);
    add_peak_memory(sheet, owners);
    sheet.add({"ending", shown_if(subject.summary.unfinished_processes > 0, "ending")},
              [&](uint32_t row) { return ending_name(process(row).ending); });
    sheet.add({"", "command", Unit::code}, [&](uint32_t row) { return command(row).substr(0, kLongestCommand); });
    return std::move(sheet).finish(View::Keep::both_ends);
}

View rank_view(const Subject& subject) {
    const profile::Profile& profile = subject.selection.profile();
    const std::vector<Owner> owners = analysis::ranks_of(subject.selection);
    if (owners.empty()) {
        throw std::runtime_error("this run has no ranks: no MPI launcher started it. Try --by process or --by thread.");
    }
    Sheet sheet(subject, every_group(owners.size()));
    sheet.add({"name"}, [&](uint32_t row) { return std::to_string(owners[row].id); });
    add_step_column(sheet, subject, owners);
    sheet.add({"rank", "rank", Unit::integer}, [&](uint32_t row) { return int64_t{owners[row].id}; });
    sheet.add({"threads", "threads", Unit::count, "", Dispensable::context},
              [&](uint32_t row) { return analysis::count_threads(subject.selection.profile(), owners[row].threads); });
    add_owner_costs(sheet, subject, owners);
    add_peak_memory(sheet, owners);
    sheet.add({"host", "host", Unit::text, "", Dispensable::spread}, [&](uint32_t row) {
        return profile.processes[profile.threads[owners[row].threads.front()].process].host;
    });
    return std::move(sheet).finish(View::Keep::both_ends);
}

View step_view(const Subject& subject) {
    const analysis::Selection& selection = subject.selection;
    const profile::Profile& profile = selection.profile();
    if (selection.steps().empty()) {
        throw std::runtime_error("this run has no steps: no MPI launcher started it. Try --by process.");
    }
    std::vector<Owner> owners;
    for (const uint32_t id : selection.threads()) {
        const auto step = analysis::step_of(profile, id);
        if (owners.empty() || owners.back().step != step) owners.push_back({step.value_or(0), {}, step});
        owners.back().threads.push_back(id);
    }
    std::vector<int64_t> ranks(profile.run.steps.size());
    for (const Owner& rank : analysis::ranks_of(selection)) ++ranks[rank.step.value_or(0)];

    Sheet sheet(subject, every_group(owners.size()));
    // The last row may be that of the processes that are no ranks.
    const auto add = [&](const table::Column& column, const auto& cell_of) {
        sheet.add(column, [&](uint32_t row) {
            return owners[row].step ? table::Cell{cell_of(profile.run.steps[owners[row].id])} : table::Cell{};
        });
    };
    const auto index_of = [&](const profile::Step& step) -> int64_t { return &step - profile.run.steps.data(); };
    const auto name = [&](uint32_t row) { return owners[row].step ? std::to_string(owners[row].id) : "[no step]"; };
    sheet.add({"name"}, name);
    add({"step", "step", Unit::integer}, index_of);
    add({"command"}, [](auto& step) { return analysis::command_label(step.command); });
    add({"launcher"}, [](auto& step) { return step.launcher; });
    add({"spawned"}, [](auto& step) { return step.spawned; });
    add({"ranks", "ranks", Unit::count}, [&](auto& step) { return ranks[index_of(step)]; });
    add({"job_size"}, [](auto& step) { return table::or_missing(step.job_size); });
    add({"missing", shown_if(!profile.run.missing_ranks.empty(), "missing"), Unit::count},
        [](auto& step) { return std::ssize(step.missing_ranks); });
    add({"start_seconds", "start s", Unit::seconds, "", Dispensable::context}, [](auto& step) { return step.start; });
    add({"end_seconds"}, [](auto& step) { return step.end; });
    add({"elapsed_seconds", "elapsed s", Unit::seconds}, [](auto& step) { return step.end - step.start; });
    add_owner_costs(sheet, subject, owners);
    sheet.add({"", "command", Unit::code}, [&](uint32_t row) {
        if (!owners[row].step) return name(row);
        const profile::Step& step = profile.run.steps[owners[row].id];
        return (step.spawned ? "spawned: " : "") + analysis::command_label(step.command).substr(0, kLongestCommand);
    });
    if (!selection.knows_steps()) {
        sheet.add_footnote("This profile doesn't record which launch a rank belongs to, so all count as one step.");
    }
    return std::move(sheet).finish(View::Keep::both_ends);
}

}  // namespace strobo::views

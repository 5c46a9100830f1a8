#include "offline/archive/format1.h"

#include "offline/archive/format1_classes.h"
#include "offline/call_tree/code_kinds.h"
#include "offline/profile/builder.h"

namespace strobo::archive {
namespace {

template <typename Item>
const Item& stored_item(const std::vector<Item>& items, size_t id) {
    if (id >= items.size()) throw records::Damage("an id is out of range");
    return items[id];
}

/// Format 1 told a marker by its name and its module's.
profile::Marker marker_named(const std::string& function, const format1::Module& module) {
    using enum profile::Marker;
    if (module.name == "MPI" && module.path.empty()) return mpi_call;
    if (!module.name.empty()) return none;
    for (const auto& [name, marker] : {std::pair{"[unattributed]", unattributed},
                                       {"[start-up]", start_up},
                                       {"[strobo]", collector},
                                       {"[...]", elided},
                                       {"[unknown module]", unknown_module},
                                       {"[OpenMP barrier]", openmp_barrier},
                                       {"[OpenMP idle]", openmp_idle},
                                       {"[OpenMP lock]", openmp_lock}}) {
        if (function == name) return marker;
    }
    return none;
}

/// Returns the new id of each node.
std::vector<profile::NodeId> migrate_tree(const format1::Profile& old, profile::Builder& builder) {
    profile::Profile& made = builder.profile();
    std::vector<profile::FileId> files;
    for (const format1::SourceFile& file : old.files) {
        files.push_back(builder.file(file.path));
        made.files[files.back()].text = file.text;
    }
    const auto file_of = [&](std::optional<uint32_t> id) {
        return id ? std::optional(stored_item(files, *id)) : std::nullopt;
    };

    // Rows of equal cost are in the order of their ids, so modules and functions keep theirs.
    std::vector<profile::ModuleId> modules;
    for (const format1::Module& stored : old.modules) {
        profile::Module module{stored.name, stored.path, stored.build_id, stored.system};
        module.kind = marker_named("", stored) == profile::Marker::mpi_call ? profile::CodeKind::mpi
                                                                            : call_tree::kind_of_module(module);
        modules.push_back(builder.module(module));
    }
    std::vector<profile::FunctionId> functions;
    for (const format1::Function& stored : old.functions) {
        profile::Function function{stored.name, stored_item(modules, stored.module), file_of(stored.file), stored.line};
        function.marker = marker_named(stored.name, old.modules[stored.module]);
        if (function.marker == profile::Marker::none) {
            call_tree::classify(function, made);
        } else {
            function.kind = traits_of(function.marker).kind;
        }
        functions.push_back(builder.function(function));
    }
    std::vector<profile::FrameId> frames;
    for (const format1::Location& stored : old.locations) {
        profile::Frame frame{stored_item(functions, stored.function), file_of(stored.file), stored.line};
        if (stored.inlined) frame.kind = profile::FrameKind::inlined;
        if (made.functions[frame.function].marker != profile::Marker::none) frame.kind = profile::FrameKind::marker;
        frames.push_back(builder.frame(frame));
    }
    std::vector<profile::NodeId> nodes{profile::Node::kWholeRoot, profile::Node::kCutRoot,
                                       profile::Node::kStacklessRoot};
    for (size_t id = nodes.size(); id < old.nodes.size(); ++id) {
        nodes.push_back(
            builder.node(stored_item(nodes, old.nodes[id].parent), stored_item(frames, old.nodes[id].location)));
    }
    return nodes;
}

void migrate_threads(format1::Profile& old, const std::vector<profile::NodeId>& nodes, profile::Builder& builder) {
    std::vector<profile::MetricId> events;
    for (const format1::Event& event : old.events) {
        events.push_back(
            builder.metric({.name = event.name, .by_deltas = event.by_deltas, .counted_share = event.counted_share}));
    }
    std::vector<profile::MetricId> metrics{profile::kCpuTime, profile::kOffCpuTime};
    for (const profile::MetricId event : events) metrics.push_back(event);
    const std::vector<profile::ActivityId> activities{profile::kCompute, profile::kMpi, profile::kOpenMpWait};
    for (format1::Thread& stored : old.threads) {
        profile::Thread& thread =
            builder.profile().threads.emplace_back(profile::Thread{.process = stored.process,
                                                                   .tid = stored.tid,
                                                                   .name = stored.name,
                                                                   .openmp_number = stored.openmp_number,
                                                                   .main = stored.main,
                                                                   .helper = stored.helper,
                                                                   .start = stored.start,
                                                                   .end = stored.end,
                                                                   .cpu_seconds = stored.cpu_seconds,
                                                                   .startup_seconds = stored.startup_seconds,
                                                                   .paused_seconds = stored.paused_seconds,
                                                                   .overhead_seconds = stored.overhead_seconds});
        thread.totals.resize(builder.profile().metrics.size());
        for (size_t i = 0; i < events.size(); ++i) thread.totals[events[i]] = stored_item(stored.event_totals, i);
        thread.costs.reserve(stored.costs.size());
        for (const format1::Cost& cost : stored.costs) {
            thread.costs.push_back({.node = stored_item(nodes, cost.node),
                                    .samples = cost.samples,
                                    .value = cost.value,
                                    .slice = cost.slice,
                                    .region = cost.region,
                                    .metric = stored_item(metrics, cost.metric),
                                    .activity = stored_item(activities, cost.activity)});
        }
        stored = {};
    }
}

profile::Run migrated(const format1::Run& run) {
    return {.name = run.name,
            .other_runs = run.other_runs,
            .command = run.command,
            .start_time = run.start_time,
            .seconds = run.seconds,
            .cpu_model = run.cpu_model,
            .launcher = run.launcher,
            .source = run.source,
            .rate = run.rate,
            .wall_clock = run.wall_clock,
            .stacks = run.stacks,
            .job_size = run.job_size,
            .missing_ranks = run.missing_ranks,
            .notes = run.notes,
            .warnings = run.warnings,
            .program_notes = run.program_notes};
}

profile::Process migrated(const format1::Process& process) {
    using enum profile::Process::Ending;
    return {.host = process.host,
            .pid = process.pid,
            .rank = process.rank,
            .command = process.command,
            .launcher = process.launcher,
            .ending = stored_item(std::vector{exited, replaced_by_exec, killed_or_running}, process.ending),
            .start = process.start,
            .end = process.end,
            .cpu_seconds = process.cpu_seconds,
            .lost_samples = process.lost_samples,
            .lost_seconds = process.lost_seconds};
}

profile::Region migrated(const format1::Region& stored) {
    profile::Region region{.name = stored.name, .parent = stored.parent};
    for (const format1::RegionTotals& totals : stored.totals) {
        region.totals.push_back({totals.thread, totals.calls, totals.wall_seconds, totals.cpu_seconds, totals.events});
    }
    return region;
}

}  // namespace

profile::Profile load_format1(Reader& archive) {
    format1::Profile old;
    archive >> old;
    profile::Profile made{.run = migrated(old.run)};
    profile::Builder builder(made);
    migrate_threads(old, migrate_tree(old, builder), builder);
    for (const format1::Process& process : old.processes) made.processes.push_back(migrated(process));
    made.regions.clear();
    for (const format1::Region& region : old.regions) made.regions.push_back(migrated(region));
    return made;
}

}  // namespace strobo::archive

// The layout of each class of the model in an archive. Once a format is released, a new member needs STROBO_SINCE, and
// both its class's version and format::kVersion raised.

#include "offline/archive/class_layout.h"
#include "offline/archive/machine_code_classes.h"

STROBO_ARCHIVE_CLASS(strobo::profile, Metric, 1, x.name, x.unit, x.combine, x.source, x.by_deltas, x.counted_share,
                     x.on_request)
STROBO_ARCHIVE_CLASS(strobo::profile, Activity, 1, x.name, x.role)
STROBO_ARCHIVE_CLASS(strobo::profile, Module, 1, x.name, x.path, x.build_id, x.system, x.kind)
STROBO_ARCHIVE_CLASS(strobo::profile, SourceFile, 1, x.path, x.text, x.caveat)
STROBO_ARCHIVE_CLASS(strobo::profile, Numbering, 1, x.series, x.place, x.count)
STROBO_ARCHIVE_CLASS(strobo::profile, Function, 1, x.name, x.module, x.file, x.line, x.kind, x.marker, x.unnamed,
                     x.folded, x.parallel_region, x.unoptimised, x.interpreted, x.numbering)
STROBO_ARCHIVE_CLASS(strobo::profile, Frame, 1, x.function, x.file, x.line, x.kind, x.address)
STROBO_ARCHIVE_CLASS(strobo::profile, Node, 1, x.parent, x.frame)
STROBO_ARCHIVE_CLASS(strobo::profile, Process, 1, x.host, x.pid, x.rank, x.command, x.launcher, x.ending, x.start,
                     x.end, x.cpu_seconds, x.lost_samples, x.lost_seconds, x.step, x.was_killed, x.exit_status,
                     x.broken_pipes)
STROBO_ARCHIVE_CLASS(strobo::profile, Host, 1, x.name, x.online_cpus, x.cpuset, x.cores, x.cpu_quota, x.memory_bytes,
                     x.memory_limit, x.shares_memory_limit, x.vector_bits)
STROBO_ARCHIVE_CLASS(strobo::profile, LastPlace, 1, x.state, x.node, x.since)
STROBO_ARCHIVE_CLASS(strobo::profile, TickFacts, 1, x.period, x.kernel_seconds, x.paced_seconds, x.sleeps, x.scatter,
                     x.started_on_tick, x.may_spin_unseen)
// Its costs are stored apart, as a CostLists.
STROBO_ARCHIVE_CLASS(strobo::profile, Thread, 1, x.process, x.tid, x.name, x.openmp_number, x.main, x.helper, x.start,
                     x.end, x.cpu_seconds, x.startup_seconds, x.paused_seconds, x.overhead_seconds,
                     x.calibrated_overhead_seconds, x.collector_seconds, x.totals, x.doubtful_seconds, x.queued_seconds,
                     x.unplaced_queue_seconds, x.allowed_cpus, x.last_place, x.tick, x.has_untimed_io)
STROBO_ARCHIVE_CLASS(strobo::profile, RegionTotals, 1, x.thread, x.calls, x.wall_seconds, x.cpu_seconds, x.events)
STROBO_ARCHIVE_CLASS(strobo::profile, Region, 1, x.name, x.parent, x.totals)
STROBO_ARCHIVE_CLASS(strobo::profile, Label, 1, x.kind, x.number, x.name)
STROBO_ARCHIVE_CLASS(strobo::profile, Step, 1, x.job_size, x.missing_ranks, x.command, x.launcher, x.start, x.end,
                     x.spawned)
STROBO_ARCHIVE_CLASS(strobo::profile, Run, 1, x.name, x.other_runs, x.command, x.start_time, x.seconds, x.cpu_model,
                     x.launcher, x.source, x.rate, x.wall_clock, x.stacks, x.job_size, x.missing_ranks, x.notes,
                     x.warnings, x.program_notes, x.steps, x.losses, x.hosts, x.variables)
STROBO_ARCHIVE_CLASS(strobo::profile, Profile, 1, x.run, x.metrics, x.activities, x.modules, x.files, x.functions,
                     x.frames, x.nodes, x.regions, x.labels, x.processes, x.threads, x.has_addresses, x.machine_code)

STROBO_ARCHIVE_CLASS(strobo::archive, CostLists, 1, x.lengths, Column{x.costs, &profile::Cost::node},
                     Column{x.costs, &profile::Cost::samples}, Column{x.costs, &profile::Cost::value},
                     Column{x.costs, &profile::Cost::slice}, Column{x.costs, &profile::Cost::region},
                     Column{x.costs, &profile::Cost::metric}, Column{x.costs, &profile::Cost::activity},
                     Column{x.costs, &profile::Cost::label}, Column{x.costs, &profile::Cost::weight_variance})

namespace strobo::archive {

void save_profile(Writer& archive, const profile::Profile& profile) { archive << profile; }
void load_profile(Reader& archive, profile::Profile& profile) { archive >> profile; }

void save_costs(Writer& archive, const CostLists& lists) { archive << lists; }
void load_costs(Reader& archive, CostLists& lists) { archive >> lists; }

}  // namespace strobo::archive

// The layout of each class in an archive. A new member goes last, in STROBO_SINCE, with the class's version and
// format::kVersion raised.

#include "offline/archive/transfer.h"

#define STROBO_ARCHIVE_CLASS(Class, class_version, ...)                            \
    BOOST_CLASS_VERSION(strobo::profile::Class, class_version)                     \
    namespace strobo::profile {                                                    \
    template <typename Archive>                                                    \
    void serialize(Archive& stream, Class& x, [[maybe_unused]] unsigned version) { \
        archive::transfer_all(stream, __VA_ARGS__);                                \
    }                                                                              \
    }

/// A member that older versions of its class lack.
#define STROBO_SINCE(first_version, member) \
    archive::Since { version >= (first_version), member }

STROBO_ARCHIVE_CLASS(Module, 1, x.name, x.path, x.build_id, x.system)
STROBO_ARCHIVE_CLASS(SourceFile, 1, x.path, x.text)
STROBO_ARCHIVE_CLASS(Function, 1, x.name, x.module, x.file, x.line)
STROBO_ARCHIVE_CLASS(Location, 1, x.function, x.file, x.line, x.inlined)
STROBO_ARCHIVE_CLASS(Node, 1, x.parent, x.location)
STROBO_ARCHIVE_CLASS(Process, 2, x.host, x.pid, x.rank, x.command, x.launcher, x.ending, x.start, x.end, x.cpu_seconds,
                     x.lost_samples, x.lost_seconds, STROBO_SINCE(2, x.step))
STROBO_ARCHIVE_CLASS(Event, 1, x.name, x.by_deltas, x.counted_share)
STROBO_ARCHIVE_CLASS(RegionTotals, 1, x.thread, x.calls, x.wall_seconds, x.cpu_seconds, x.events)
STROBO_ARCHIVE_CLASS(Region, 1, x.name, x.parent, x.totals)
STROBO_ARCHIVE_CLASS(Run, 2, x.name, x.other_runs, x.command, x.start_time, x.seconds, x.cpu_model, x.launcher,
                     x.source, x.rate, x.wall_clock, x.stacks, x.job_size, x.missing_ranks, x.notes, x.warnings,
                     x.program_notes, STROBO_SINCE(2, x.steps), STROBO_SINCE(2, x.losses))
STROBO_ARCHIVE_CLASS(Profile, 1, x.run, x.events, x.modules, x.files, x.functions, x.locations, x.nodes, x.regions,
                     x.processes, x.threads)

BOOST_CLASS_VERSION(strobo::profile::Step, 1)
BOOST_CLASS_VERSION(strobo::profile::Thread, 2)

namespace strobo::profile {

template <typename Archive>
void serialize(Archive& stream, Step& x, [[maybe_unused]] unsigned version) {
    x.archived_members([&](auto&... members) { archive::transfer_all(stream, members...); });
}

/// One member of every cost. Columns compress better than rows, and take one call each.
template <typename Stored, typename Archive, typename Member>
void transfer_column(Archive& stream, std::vector<Cost>& costs, Member Cost::*member) {
    std::vector<Stored> column;
    if constexpr (Archive::is_saving::value) {
        column.reserve(costs.size());
        for (const Cost& cost : costs) column.push_back(static_cast<Stored>(cost.*member));
    }
    archive::transfer(stream, column);
    if constexpr (Archive::is_loading::value) {
        if (costs.empty()) costs.resize(column.size());
        if (column.size() != costs.size()) throw records::Damage("a thread's columns differ in length");
        for (size_t i = 0; i < costs.size(); ++i) costs[i].*member = static_cast<Member>(column[i]);
    }
}

template <typename Archive>
void serialize(Archive& stream, Thread& x, [[maybe_unused]] unsigned version) {
    archive::transfer_all(stream, x.process, x.tid, x.name, x.openmp_number, x.main, x.helper, x.start, x.end,
                          x.cpu_seconds, x.startup_seconds, x.paused_seconds, x.overhead_seconds, x.event_totals);
    transfer_column<uint32_t>(stream, x.costs, &Cost::node);
    transfer_column<uint32_t>(stream, x.costs, &Cost::samples);
    transfer_column<double>(stream, x.costs, &Cost::value);
    transfer_column<uint16_t>(stream, x.costs, &Cost::slice);
    transfer_column<uint16_t>(stream, x.costs, &Cost::region);
    transfer_column<uint8_t>(stream, x.costs, &Cost::metric);
    transfer_column<uint8_t>(stream, x.costs, &Cost::activity);
    archive::transfer_all(stream, STROBO_SINCE(2, x.calibrated_overhead_seconds), STROBO_SINCE(2, x.collector_seconds));
}

}  // namespace strobo::profile

namespace strobo::archive {

void save_profile(Writer& archive, const profile::Profile& profile) { archive << profile; }
void load_profile(Reader& archive, profile::Profile& profile) { archive >> profile; }

}  // namespace strobo::archive

#pragma once
// The classes in an archive of format 1, as strobo 0.1.0 wrote them. They never change. format1.cpp turns them into the
// model of today, and nothing else uses them.

#include "offline/archive/class_layout.h"

namespace strobo::archive::format1 {

struct Module {
    std::string name, path, build_id;
    bool system = false;
};

struct SourceFile {
    std::string path;
    std::optional<std::string> text;
};

struct Function {
    std::string name;
    uint32_t module = 0;
    std::optional<uint32_t> file;
    uint32_t line = 0;
};

struct Location {
    uint32_t function = 0;
    std::optional<uint32_t> file;
    uint32_t line = 0;
    bool inlined = false;
};

/// The first three are the roots, whose locations mean nothing.
struct Node {
    uint32_t parent = 0, location = 0;
};

struct Cost {
    uint32_t node = 0, samples = 0;
    double value = 0;
    uint16_t slice = 0, region = 0;
    uint8_t metric = 0;    ///< CPU time, time off the CPU, and then the events.
    uint8_t activity = 0;  ///< Compute, MPI, OpenMP waiting.
};

struct Thread {
    uint32_t process = 0;
    int32_t tid = 0;
    std::string name;
    std::optional<uint32_t> openmp_number;
    bool main = false, helper = false;
    double start = 0, end = 0, cpu_seconds = 0, startup_seconds = 0, paused_seconds = 0, overhead_seconds = 0;
    std::vector<std::optional<double>> event_totals;
    std::vector<Cost> costs;
};

struct Process {
    std::string host;
    int32_t pid = 0;
    std::optional<uint32_t> rank;
    std::vector<std::string> command;
    bool launcher = false;
    uint8_t ending = 0;  ///< Exited, replaced by an exec, killed or running.
    double start = 0, end = 0;
    std::optional<double> cpu_seconds;
    uint64_t lost_samples = 0;
    double lost_seconds = 0;
};

struct Event {
    std::string name;
    bool by_deltas = false;
    double counted_share = 1;
};

struct RegionTotals {
    uint32_t thread = 0;
    uint64_t calls = 0;
    double wall_seconds = 0, cpu_seconds = 0;
    std::vector<std::pair<std::string, double>> events;
};

struct Region {
    std::string name;
    uint16_t parent = 0;
    std::vector<RegionTotals> totals;
};

struct Run {
    std::string name;
    std::vector<std::string> other_runs, command;
    int64_t start_time = 0;
    double seconds = 0;
    std::string cpu_model, launcher, source;
    uint32_t rate = 0;
    bool wall_clock = false, stacks = true;
    std::optional<uint32_t> job_size;
    std::vector<uint32_t> missing_ranks;
    std::vector<std::string> notes, warnings, program_notes;
};

struct Profile {
    Run run;
    std::vector<Event> events;
    std::vector<Module> modules;
    std::vector<SourceFile> files;
    std::vector<Function> functions;
    std::vector<Location> locations;
    std::vector<Node> nodes;
    std::vector<Region> regions;
    std::vector<Process> processes;
    std::vector<Thread> threads;
};

}  // namespace strobo::archive::format1

STROBO_ARCHIVE_CLASS(strobo::archive::format1, Module, 1, x.name, x.path, x.build_id, x.system)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, SourceFile, 1, x.path, x.text)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Function, 1, x.name, x.module, x.file, x.line)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Location, 1, x.function, x.file, x.line, x.inlined)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Node, 1, x.parent, x.location)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Process, 1, x.host, x.pid, x.rank, x.command, x.launcher, x.ending,
                     x.start, x.end, x.cpu_seconds, x.lost_samples, x.lost_seconds)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Thread, 1, x.process, x.tid, x.name, x.openmp_number, x.main, x.helper,
                     x.start, x.end, x.cpu_seconds, x.startup_seconds, x.paused_seconds, x.overhead_seconds,
                     x.event_totals, Column{x.costs, &Cost::node}, Column{x.costs, &Cost::samples},
                     Column{x.costs, &Cost::value}, Column{x.costs, &Cost::slice}, Column{x.costs, &Cost::region},
                     Column{x.costs, &Cost::metric}, Column{x.costs, &Cost::activity})
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Event, 1, x.name, x.by_deltas, x.counted_share)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, RegionTotals, 1, x.thread, x.calls, x.wall_seconds, x.cpu_seconds,
                     x.events)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Region, 1, x.name, x.parent, x.totals)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Run, 1, x.name, x.other_runs, x.command, x.start_time, x.seconds,
                     x.cpu_model, x.launcher, x.source, x.rate, x.wall_clock, x.stacks, x.job_size, x.missing_ranks,
                     x.notes, x.warnings, x.program_notes)
STROBO_ARCHIVE_CLASS(strobo::archive::format1, Profile, 1, x.run, x.events, x.modules, x.files, x.functions,
                     x.locations, x.nodes, x.regions, x.processes, x.threads)

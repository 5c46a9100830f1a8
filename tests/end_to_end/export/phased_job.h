#pragma once

#include "offline/profile/builder.h"

namespace strobo::test {

/// Two seconds on each rank, under main:
///
///     seconds      function             what
///     0.0 to 0.4   read_input           all in libstdc++
///     0.4 to 1.2   Grid<double>::relax  0.1 s on its line 5, and 0.7 s in `stencil` from its line 6
///     1.2 to 1.8   rebin                on rank `slow` alone. The others are in MPI_Wait
///     1.8 to 2.0   pause                asleep in nanosleep
///
/// With more than two ranks, every third also waits in place of relax, and `slow` relaxes in place of its pause. Each
/// has `noise` small functions in every slice.
inline profile::Profile phased_job(uint32_t ranks, uint32_t slow, uint32_t noise = 0) {
    using profile::CodeKind;
    using profile::NodeId;
    profile::Profile job{.run = {.command = {"./grid"}, .seconds = 2, .rate = 100, .job_size = ranks}};
    profile::Builder builder(job);
    const auto sleep = builder.activity({std::string(profile::kSleepName)});
    const auto file = builder.file("grid.cpp");
    job.files[file].text =
        "void read_input() { load(); }\nvoid stencil() { add(); }\nvoid rebin() { sort(); }\n"
        "void Grid<T>::relax() {\n    prepare();\n    stencil();\n}\nvoid pause() { nanosleep(); }\n";
    const auto program = builder.module({.name = "grid", .path = "/opt/grid", .kind = CodeKind::own});
    const auto library = builder.module({.name = "libsystem.so", .path = "/lib/libsystem.so", .system = true});
    const auto call = [&](NodeId caller, const std::string& name, uint32_t line) {
        const auto place = line > 0 ? std::optional(file) : std::nullopt;
        const auto function = builder.function(
            {name, line > 0 ? program : library, place, line > 0 ? 1U : 0, line > 0 ? CodeKind::own : CodeKind::other});
        return builder.node(caller, builder.frame({function, place, line}));
    };
    const NodeId main = call(profile::Node::kWholeRoot, "main", 20);
    const NodeId reading = call(call(main, "read_input", 1), "std::basic_string<char>::compare", 0);
    const NodeId preparing = call(main, "physics::Grid<double>::relax", 5);
    const NodeId stencil = call(call(main, "physics::Grid<double>::relax", 6), "stencil", 2);
    const NodeId rebin = call(main, "rebin", 3);
    const NodeId wait = builder.node(main, builder.marker(profile::Marker::mpi_call, "MPI_Wait"));
    const NodeId pause = call(call(main, "pause", 8), "nanosleep", 0);
    std::vector<NodeId> small(noise > 0 ? 300 : 0);
    for (size_t at = 0; at < small.size(); ++at) small[at] = call(main, "small" + std::to_string(at), 30);

    for (uint32_t rank = 0; rank < ranks; ++rank) {
        job.processes.push_back({.host = "node" + std::to_string(rank / 64), .pid = 100, .rank = rank, .end = 2});
        profile::Thread& thread = job.threads.emplace_back(
            profile::Thread{.process = rank, .tid = 100, .name = "grid", .main = true, .end = 2, .cpu_seconds = 1.8});
        thread.totals.resize(job.metrics.size());
        for (uint16_t slice = 0; slice < 40; ++slice) {
            NodeId node = slice < 8    ? reading
                          : slice < 10 ? preparing
                          : slice < 24 ? stencil
                          : slice < 36 ? rebin
                                       : pause;
            if (ranks > 2 && rank == slow && node == pause) node = stencil;
            if (rank != slow && (node == rebin || (ranks > 2 && rank % 3 == 0 && slice >= 8 && slice < 24)))
                node = wait;
            profile::Cost cost{.node = node, .samples = 5, .value = 0.05, .slice = slice};
            if (node == wait) cost.activity = profile::kMpi;
            if (node == pause) cost.samples = 0, cost.metric = profile::kOffCpuTime, cost.activity = sleep;
            thread.costs.push_back(cost);
            for (uint32_t at = 0; at < noise; ++at) {
                const NodeId other = small[(rank * 7 + slice * 13 + at) % small.size()];
                thread.costs.push_back({.node = other, .samples = 1, .value = 0.0001 * (1 + at), .slice = slice});
            }
        }
    }
    return job;
}

}  // namespace strobo::test

#include "tests/end_to_end/export/made_up_profiles.h"

#include <algorithm>
#include <sstream>

#include "offline/profile/builder.h"

namespace strobo::test {
namespace {

using profile::Node;
using profile::NodeId;

constexpr char kSolverSource[] =
    "static inline void kernel(double* v, int n) {\r\n"
    "\tfor (int i = 0; i < n; ++i) {\r\n"
    "\t\tsum += v[i] * v[i];\r\n"
    "\t\tfresh[i] = sum;\r\n"
    "\t}\r\n"
    "}\r\n"
    "void solve(void) {\r\n"
    "\tkernel(v, n);\r\n"
    "\tfinish_boundary();\r\n"
    "}\r\n";

profile::Profile empty_profile() {
    profile::Profile made;
    made.run = {.command = {"./solver", "--steps", "20"}, .seconds = 2, .rate = 100};
    profile::Builder builder(made);
    builder.metric({.name = "page-faults"});
    builder.module({"solver", "/opt/solver", "abcd"});
    builder.module({"MPI"});
    made.files = {{"solver.c", kSolverSource}};
    return made;
}

/// Line 0 is code without source.
NodeId add_frame(profile::Profile& made, NodeId parent, const std::string& name, uint32_t line, bool inlined = false) {
    const auto file = line > 0 ? std::optional<profile::FileId>(0) : std::nullopt;
    const auto function = static_cast<profile::FunctionId>(
        std::ranges::find(made.functions, name, &profile::Function::name) - made.functions.begin());
    if (function == made.functions.size()) made.functions.push_back({name, name.starts_with("MPI_") ? 2U : 1U, file});
    made.frames.push_back({function, file, line, inlined ? profile::FrameKind::inlined : profile::FrameKind::native});
    made.nodes.push_back({parent, static_cast<profile::FrameId>(made.frames.size() - 1)});
    return static_cast<NodeId>(made.nodes.size() - 1);
}

profile::Thread& add_rank(profile::Profile& made, uint32_t rank) {
    made.processes.push_back({.host = "node" + std::to_string(rank / 64), .pid = 100, .rank = rank, .end = 2});
    made.run.job_size = rank + 1;
    return made.threads.emplace_back(profile::Thread{.process = rank,
                                                     .tid = 100,
                                                     .name = "solver",
                                                     .main = true,
                                                     .end = 2,
                                                     .cpu_seconds = 2,
                                                     .totals = {{}, {}, {}, 0}});
}

void spend(profile::Thread& thread, NodeId node, uint16_t first_slice, uint16_t end_slice,
           profile::ActivityId activity = profile::kCompute) {
    for (uint16_t slice = first_slice; slice < end_slice; ++slice) {
        thread.costs.push_back({.node = node, .samples = 5, .value = 0.05, .slice = slice, .activity = activity});
    }
}

}  // namespace

profile::Profile solver_job(uint32_t ranks) {
    profile::Profile made = empty_profile();
    const NodeId main = add_frame(made, Node::kWholeRoot, "main", 0);
    const NodeId kernel = add_frame(made, add_frame(made, main, "solve", 8), "kernel", 3, true);
    const NodeId boundary = add_frame(made, main, "solve", 9);
    const NodeId wait = add_frame(made, main, "MPI_Wait", 0);
    NodeId deepest = main;
    for (int depth = 0; depth < 3; ++depth) deepest = add_frame(made, deepest, "descend", 0);
    const NodeId helper = add_frame(made, Node::kCutRoot, "helper", 0);
    const NodeId faults = add_frame(made, add_frame(made, Node::kStacklessRoot, "solve", 8), "kernel", 4, true);
    std::vector<NodeId> small(ranks > 2 ? 300 : 0);
    for (size_t at = 0; at < small.size(); ++at) small[at] = add_frame(made, main, "small" + std::to_string(at), 0);

    for (uint32_t rank = 0; rank < ranks; ++rank) {
        profile::Thread& thread = add_rank(made, rank);
        const bool last = rank + 1 == ranks;
        spend(thread, kernel, 0, 20);
        spend(thread, deepest, 20, 22);
        spend(thread, helper, 22, 24);
        spend(thread, last ? boundary : wait, 24, 40, last ? profile::kCompute : profile::kMpi);
        thread.costs.push_back({.node = faults, .samples = 100, .value = 1000, .metric = made.events()[0]});
        thread.totals.back() = 1000;
        for (uint16_t slice = 0; slice < 40 && !small.empty(); ++slice) {
            const NodeId node = small[(rank * 7 + slice * 13) % small.size()];
            thread.costs.push_back({.node = node, .samples = 1, .value = 0.0001, .slice = slice});
        }
    }
    return made;
}

profile::Profile unheard_of_job(double copies) {
    constexpr double kMiB = 1 << 20;
    constexpr auto kStacks = profile::Metric::Source::stacks;
    profile::Profile made{.run = {.command = {"./solver"}, .seconds = 2, .rate = 100}};
    profile::Builder builder(made);
    const auto copied = builder.metric({"copied", profile::Unit::bytes, profile::Combine::sum, kStacks});
    const auto held = builder.metric({"held", profile::Unit::bytes, profile::Combine::peak, kStacks});
    const auto stalled = builder.metric({"stalled", profile::Unit::seconds, profile::Combine::sum, kStacks});
    const auto tape = builder.activity({"tape"});
    const uint16_t phase = builder.region(0, "phase");
    const auto call = [&](NodeId caller, const char* name, const char* file, uint32_t line, profile::FrameKind kind) {
        const auto module = builder.module({.name = "solver", .path = "/opt/solver", .kind = profile::CodeKind::own});
        const auto function = builder.function({name, module, builder.file(file), 1, profile::CodeKind::own});
        return builder.node(caller, builder.frame({function, builder.file(file), line, kind}));
    };
    const NodeId main = call(Node::kWholeRoot, "main", "solver.c", 2, profile::FrameKind::native);
    const NodeId step = call(main, "step", "job.py", 2, profile::FrameKind::interpreted);
    const NodeId load = call(main, "load", "solver.c", 9, profile::FrameKind::native);
    const NodeId send = builder.node(main, builder.marker(profile::Marker::mpi_call, "MPI_Send"));
    made.files[builder.file("job.py")].text = "def step():\n    return list(data)\n";

    const auto add = [&](const profile::Cost& cost) {
        profile::Thread& thread = made.threads.back();
        thread.costs.push_back(cost);
        thread.totals.resize(made.metrics.size());
        if (!made.metrics[cost.metric].is_clock())
            thread.totals[cost.metric] = thread.total(cost.metric).value_or(0) + cost.value;
    };
    const auto hold = [&](NodeId node, double early, double late) {
        const uint16_t region = node == step ? phase : 0;
        add({.node = node, .value = early * kMiB, .slice = 2, .region = region, .metric = held});
        add({.node = node, .value = late * kMiB, .slice = 30, .region = region, .metric = held});
    };
    for (uint32_t rank = 0; rank < 2; ++rank) {
        add_rank(made, rank).cpu_seconds = 1.4;
        for (uint16_t slice = 0; slice < 40; ++slice) {
            profile::Cost time{.node = step, .samples = 5, .value = 0.05, .slice = slice, .region = phase};
            if (slice >= 20)
                time = {.node = load, .value = 0.05, .slice = slice, .metric = profile::kOffCpuTime, .activity = tape};
            if (slice >= 32)
                time = {.node = send, .samples = 5, .value = 0.05, .slice = slice, .activity = profile::kMpi};
            add(time);
        }
        add({.node = step, .value = 3 * kMiB * copies, .region = phase, .metric = copied});
        add({.node = send, .value = kMiB, .slice = 35, .metric = copied, .activity = profile::kMpi});
        add({.node = load, .value = 0.25, .slice = 25, .metric = stalled, .activity = tape});
        hold(step, rank == 0 ? 4 : 8, 1);
        if (rank == 0) hold(load, 1, 6);
        made.threads.back().totals[held] = (rank == 0 ? 7 : 8) * kMiB;
    }
    made.threads.push_back({.process = 1, .tid = 101, .name = "loader", .end = 2});
    hold(load, 2, 3);
    made.threads.back().totals[held] = 3 * kMiB;
    return made;
}

const std::vector<std::string>& hostile_names() {
    static const std::vector<std::string> names = {
        "</script><script>document.title='run'</script>",
        "<!--<script>",
        "<img src=x onerror=\"document.title='run'\">",
        "a;b",
        "two\nfn=lines 7",
        "\x1b[2Jescape\r",
        "bad\xff\xfe utf-8",
        "=cmd|'calc'!A1",
        "(1) quote\"back\\slash",
        "# ends in 42",
        "PROFILE_DATA π",
    };
    return names;
}

profile::Profile hostile_job() {
    profile::Profile made = empty_profile();
    std::string everything;
    for (const std::string& name : hostile_names()) everything += name;
    const NodeId main = add_frame(made, Node::kWholeRoot, "main", 1);
    profile::Thread& thread = add_rank(made, 0);
    for (const std::string& name : hostile_names()) spend(thread, add_frame(made, main, name, 1), 0, 20);
    thread.name = made.processes[0].host = made.metrics.back().name = everything;
    made.modules[1].name = made.modules[1].path = made.files[0].path = everything;
    made.files[0].text = everything;
    made.run.command = made.run.warnings = made.run.program_notes = hostile_names();
    return made;
}

void save(const Sandbox& sandbox, profile::Profile profile, std::string_view format, const analysis::Filters& filters,
          const std::string& name) {
    std::ostringstream out;
    std::ranges::find(exports::kFormats, format, &exports::Format::name)
        ->write(analysis::Selection(std::move(profile), filters), {}, out);
    sandbox.write(name.empty() ? "profile." + std::string(format) : name, out.str());
}

}  // namespace strobo::test

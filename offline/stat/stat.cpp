#include "offline/stat/stat.h"

#include <fmt/core.h>

#include <algorithm>

#include "offline/stat/node_leader.h"
#include "offline/stat/stat_view.h"

namespace strobo::stat {
namespace {

using exact::is_uncore;
using exact::Subject;
using exact::Wanted;

/// Ranks that were given one name would overwrite each other's file.
std::string output_of_rank(const std::string& path, uint32_t rank) {
    if (rank == 0 || path.empty() || path == "-" || path.starts_with("/dev/")) return path;
    std::filesystem::path file(path);
    return file.replace_extension(fmt::format(".rank{}{}", rank, file.extension().string()));
}

struct Job {
    Setup setup;
    Split split = Split::program;
    std::vector<exact::DerivedMetric> metrics;
};

Job plan_job(const StatOptions& options) {
    if (options.command.empty() && options.events.empty() && !options.split && options.sources != Sources::msr &&
        !options.schedule.duration && !options.schedule.interval) {
        throw std::runtime_error(
            "there is nothing to count. Name a program after '--', or count the node with "
            "--system, --per-socket or --per-cpu.");
    }
    if (!options.command.empty() && options.schedule.duration) {
        throw std::runtime_error("--duration is for counting without a program. Leave out one of the two.");
    }
    const bool whole_node = options.split || options.sources == Sources::msr || options.command.empty();
    Job job{{.sources = options.sources, .series = options.schedule.interval.has_value()}};
    job.setup.wanted = resolve_wanted(options.events.empty() ? "default" : options.events,
                                      whole_node ? Subject::node : Subject::program, events::Catalog());
    const Split usual = whole_node ? Split::system : Split::program;
    if (job.setup.wanted.empty() && whole_node) {
        throw std::runtime_error("'-e none' leaves nothing to count on the node. Name an event or a set.");
    }
    const bool only_uncore = !job.setup.wanted.empty() && std::ranges::all_of(job.setup.wanted, is_uncore);
    job.split = options.split.value_or(only_uncore ? Split::socket : usual);
    if (job.split == Split::box && std::ranges::none_of(job.setup.wanted, is_uncore)) {
        throw std::runtime_error("--per-box needs an uncore event. Add one, as with '-e memory'.");
    }
    std::vector<std::string> names;
    for (const Wanted& wanted : job.setup.wanted) names.push_back(wanted.event.name);
    job.metrics =
        derived_metrics(names, job.split == Split::program ? Subject::program : Subject::node, options.metrics);
    return job;
}

/// The session ends with this function, so the registers are back as they were before anything else happens.
int count(Job job, Watch& watch, const StatOptions& options, std::optional<uint32_t> rank) {
    if (job.split == Split::program) job.setup.program = watch.pid();
    Session session(std::move(job.setup));
    Output output(output_of_rank(options.output, rank.value_or(0)), options.command.empty() ? stdout : stderr);
    StatView view(session, job.split, std::move(job.metrics), options, output.style());

    const Snapshot first = session.take();
    if (const auto failure = watch.release()) return *failure;
    const Snapshot last = follow(session, watch, options.schedule, first, [&](const auto& before, const auto& after) {
        const double time = std::chrono::duration<double>(after.time - first.time).count();
        output.write(view.interval(time, figures_between(session, job.split, before, after)));
        if (options.command.empty()) output.check();
    });
    output.write(view.summary(figures_between(session, job.split, first, last, watch.usage()),
                              {rank, watch.status(), watch.usage()}));
    // CSV has no place for the remarks, so they must not be written to the same stream.
    if (options.format == "csv" && (!options.output.empty() || options.command.empty()))
        std::fputs(view.remarks().text().c_str(), stderr);
    try {
        output.check();
    } catch (const std::system_error& error) {
        if (watch.status() == 0) throw;
        fmt::print(stderr, "strobo: {}\n", error.what());
    }
    return watch.status();
}

}  // namespace

int run_stat(const StatOptions& options) {
    Job job = plan_job(options);
    const settings::Placement placement = settings::read_placement(environ);
    job.setup.uncore = first_on_node(placement);
    if (!job.setup.uncore && job.split != Split::program) {
        return options.command.empty() ? 0 : exec_program(options.command);
    }
    Watch watch(options.command);
    const int status = count(std::move(job), watch, options, placement.rank);
    watch.die_alike();
    return status;
}

}  // namespace strobo::stat

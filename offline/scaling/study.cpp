#include "offline/scaling/study.h"

#include <fmt/core.h>
#include <algorithm>
#include <stdexcept>

#include "offline/analysis/labels.h"
#include "offline/table/text.h"

namespace strobo::scaling {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw std::runtime_error(table::printable(message)); }

void check_runs(const diff::Runs& runs) {
    const diff::RunCosts& first = *runs.front();
    for (const diff::RunCosts* run : runs) {
        if (run->is_cut_short)
            refuse(fmt::format("'{}' was killed, so its time says nothing of speed-up.", run->label));
        if (run->steps_differ_in_size)
            refuse(fmt::format("the steps of '{}' have different numbers of ranks. Pick one with --step.", run->label));
        if (!diff::are_different(first.program, run->program)) continue;
        refuse(fmt::format(
            "'{}' ({}) and '{}' ({}) are runs of different programs: their time is in different functions. Scaling "
            "needs one program at several sizes.",
            first.label, first.program.name, run->label, run->program.name));
    }
    diff::require_one_clock(runs);
    if (first.size == runs.back()->size) {
        const bool differ_in_idle_threads =
            std::ranges::any_of(runs, [&](const diff::RunCosts* run) { return run->lanes != first.lanes; });
        refuse(fmt::format(
            "all of the runs have the same size, {}. Scaling needs different numbers of ranks or threads; 'strobo "
            "diff' compares runs of one size.{}",
            first.size.label(),
            differ_in_idle_threads ? " Some started more threads, but those got next to no work, and don't count."
                                   : ""));
    }
}

void sort_curves(std::vector<Curve>& rows) {
    std::ranges::stable_sort(rows, std::greater{}, [](const Curve& row) {
        const diff::Scaled& largest = row.points.back();
        const bool limits = row.limit() != diff::Limit::none;
        return std::tuple(limits, limits ? largest.lost_seconds : largest.seconds, row.points.front().seconds);
    });
}

bool has_several_ranks(const Study& study) {
    return std::ranges::any_of(study.sizes, [](const Size& size) { return size.job.ranks > 1; });
}

bool has_several_threads(const Study& study) {
    return std::ranges::any_of(study.sizes, [](const Size& size) { return size.job.threads > 1; });
}

}  // namespace

std::string Study::short_label(size_t size) const {
    const diff::JobSize& of = sizes[size].job;
    if (has_several_ranks(*this) && has_several_threads(*this))
        return fmt::format("{}x{}", of.counted_ranks(), of.threads);
    return std::to_string(of.workers());
}

const char* Study::axis() const {
    if (!has_several_ranks(*this)) return "threads";
    return has_several_threads(*this) ? "ranks x threads" : "ranks";
}

Study study_of(const std::vector<diff::RunCosts>& runs, bool per_rank) {
    diff::Runs sorted;
    for (const diff::RunCosts& run : runs) sorted.push_back(&run);
    std::ranges::stable_sort(sorted, [](const diff::RunCosts* one, const diff::RunCosts* other) {
        return one->size != other->size ? one->size < other->size : one->label < other->label;
    });
    check_runs(sorted);
    const diff::RunCosts& first = *sorted.front();
    Study study{.job = {"[total]"},
                .by = first.by,
                .per_rank = per_rank,
                .wall_clock = first.wall_clock,
                .job_is_elapsed = first.job_is_elapsed,
                .warnings = diff::warnings_of(sorted)};

    std::vector<diff::Repeats> repeats;
    bool ranks_differ = false;
    for (size_t number = 0; number < sorted.size(); ++number) {
        const diff::RunCosts& run = *sorted[number];
        if (repeats.empty() || repeats.back().size != run.size) {
            repeats.push_back({run.size});
            study.sizes.push_back({run.size, {}, analysis::command_label(run.program.command)});
        }
        repeats.back().runs.push_back(number);
        Size& size = study.sizes.back();
        size.profiles.push_back(run.label);
        if (run.unattributed_share > 0) {
            study.warnings.push_back(
                fmt::format("{}: {} of the CPU time is [unattributed], so its rows are too low, and get no efficiency.",
                            run.label, analysis::percent_label(run.unattributed_share)));
        }
        size.queued_seconds += (run.queued_seconds - size.queued_seconds) / static_cast<double>(size.profiles.size());
        ranks_differ = ranks_differ || run.size.counted_ranks() != first.size.counted_ranks();
    }

    const diff::Matches matches = diff::match(sorted);
    for (const diff::GroupName& row : matches.rows) study.rows.push_back({row.name, row.module});
    for (const diff::Repeats& size : repeats) {
        const auto points = diff::scale(matches, repeats.front(), size, diff::growth_of(per_rank, ranks_differ));
        for (size_t row = 0; row < study.rows.size(); ++row) study.rows[row].points.push_back(points[row]);
        study.job.points.push_back(points.back());
    }
    // Such a row has only events, or only the waiting of threads that held up nobody.
    std::erase_if(study.rows, [](const Curve& row) {
        return std::ranges::all_of(row.points, [](const diff::Scaled& point) { return point.seconds == 0; });
    });
    sort_curves(study.rows);
    return study;
}

}  // namespace strobo::scaling

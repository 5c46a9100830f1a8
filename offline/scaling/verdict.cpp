#include "offline/scaling/verdict.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "offline/analysis/labels.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::scaling {
namespace {

using analysis::HeaderLine;
using analysis::seconds_label;

std::string job_text(const Study& study) {
    const size_t last = study.sizes.size() - 1;
    const std::string sizes = fmt::format("{} scaling from {} to {}", study.per_rank ? "Weak" : "Strong",
                                          study.sizes.front().job.label(), study.sizes.back().job.label());
    const auto efficiency = study.job.points[last].efficiency();
    if (!efficiency) return sizes + ": too short to tell";
    return fmt::format("{}: a speed-up of {}, {} efficient", sizes,
                       table::cell_text(*efficiency * study.ideal_speedup(last), table::Unit::number),
                       analysis::percent_label(*efficiency));
}

/// The job's loss that no named row accounts for, if that is most of it.
std::string rest_text(const Study& study, double named_seconds) {
    constexpr double kWorthTelling = 0.1;
    const diff::Scaled& job = study.job.points.back();
    const double rest = job.lost_seconds - named_seconds;
    if (rest < job.lost_seconds / 2 || rest < kWorthTelling * job.seconds) return "";
    return fmt::format("The job loses {} that no one {} clearly accounts for.{}", seconds_label(rest), study.by,
                       study.wall_clock ? "" : " Sleep and locks show in runs with --clock wall.");
}

std::string queue_text(const Study& study) {
    constexpr double kLongQueue = 0.1;
    std::vector<std::string> parts;
    for (size_t size = 0; size < study.sizes.size(); ++size) {
        const double queued = study.sizes[size].queued_seconds;
        if (study.job_is_elapsed && queued > kLongQueue * study.job.points[size].seconds)
            parts.push_back(seconds_label(queued) + " on " + study.sizes[size].job.label());
    }
    if (parts.empty()) return "";
    return fmt::format("A thread queued for a CPU: {}. That slows the job, but is in no row.", fmt::join(parts, ", "));
}

void add_limits(const Study& study, std::vector<HeaderLine>& lines) {
    constexpr size_t kMostNamed = 3;
    const auto add = [&](const std::string& text) { lines.push_back({HeaderLine::Kind::insight, "Limits", text}); };
    const auto first_line = std::ssize(lines);
    size_t limits = 0;
    double named_seconds = 0;
    for (const Curve& row : study.rows) {
        if (row.limit() == diff::Limit::none) break;
        if (++limits <= kMostNamed) add(limit_text(study, row));
        named_seconds += row.points.back().lost_seconds;
    }
    if (limits > kMostNamed) add(analysis::counted(limits - kMostNamed, "more " + study.by) + " in the table.");
    if (limits == 0) add(fmt::format("No {} clearly fails to scale.", study.by));
    if (const std::string queue = queue_text(study); !queue.empty()) {
        add(queue);
        const double queued = study.sizes.back().queued_seconds;
        if (queued > named_seconds) std::rotate(lines.begin() + first_line, lines.end() - 1, lines.end());
        named_seconds += queued;
    }
    if (const std::string rest = rest_text(study, named_seconds); !rest.empty()) add(rest);
}

}  // namespace

const char* name_of(diff::Limit limit) {
    constexpr std::array kNames = {"", "serial", "imbalance", "more-work", "waiting"};
    return kNames.at(static_cast<size_t>(limit));
}

std::string limit_text(const Study& study, const Curve& row) {
    const diff::JobSize& size = study.sizes.back().job;
    const diff::Scaled& point = row.points.back();
    const char* worker = size.threads > 1 ? "thread" : "rank";
    std::string cause = "keeps even the busiest " + std::string(worker) + " waiting";
    if (row.limit() == diff::Limit::serial) cause = fmt::format("runs on one {} alone", worker);
    if (row.limit() == diff::Limit::more_work) cause = fmt::format("is repeated, or slowed, by each added {}", worker);
    // Such code may well do the work of another function, as when a library picks its method by the size.
    if (row.limit() == diff::Limit::more_work && row.points.front().seconds == 0)
        cause = fmt::format("is not seen on {}", study.sizes.front().job.label());
    if (row.limit() == diff::Limit::imbalance)
        cause = fmt::format("is shared unevenly, with a mean of {}", seconds_label(point.mean_seconds));
    return fmt::format("{} {}: {} on {}, which loses {}.", table::without_template_arguments(row.name), cause,
                       seconds_label(point.seconds), size.label(), seconds_label(point.lost_seconds));
}

std::vector<HeaderLine> header_of(const Study& study) {
    const Size& first = study.sizes.front();
    std::vector<HeaderLine> lines = {{HeaderLine::Kind::fact, "Program", first.command}};
    // Only the user knows whether other arguments mean another problem.
    if (const Size& last = study.sizes.back(); last.command != first.command) {
        lines.back().text += " (on " + first.job.label() + ")";
        lines.push_back({HeaderLine::Kind::fact, "Program", last.command + " (on " + last.job.label() + ")"});
    }
    lines.push_back({HeaderLine::Kind::insight, "Job", job_text(study)});
    add_limits(study, lines);
    for (const std::string& warning : study.warnings) lines.push_back({HeaderLine::Kind::warning, "Warning", warning});
    return lines;
}

}  // namespace strobo::scaling

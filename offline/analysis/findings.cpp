// A summary in words.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "offline/analysis/cost_and_loss.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/summary.h"
#include "offline/table/formats.h"

namespace strobo::analysis {
namespace {

using Kind = Finding::Kind;
using Phrases = std::vector<std::string>;

std::string joined(const Phrases& phrases, const char* separator) {
    return fmt::format("{}", fmt::join(phrases, separator));
}

class Writer {
public:
    Writer(const Selection& selection, const Summary& summary)
        : selection_(selection),
          summary_(summary),
          profile_(selection.profile()),
          busy_seconds_(std::accumulate(summary.activity_seconds.begin(), summary.activity_seconds.end(), 0.0)) {}

    std::vector<Finding> write() && {
        add(Kind::fact, "Program", command_label(profile_.run.command));
        add(Kind::fact, "Run", run());
        add(Kind::fact, "Samples", samples());
        add(Kind::fact, "Events", events());
        add(Kind::fact, "Showing", filters());
        add(Kind::insight, "Activity", activity());
        add_mpi_calls();
        add_imbalance_lines();
        add_warnings();
        add_notes();
        return std::move(findings_);
    }

private:
    void add(Kind kind, const char* label, std::string text) {
        if (!text.empty()) findings_.push_back({kind, label, std::move(text)});
    }

    [[nodiscard]] std::string run() const {
        Phrases parts = {seconds_label(selection_.elapsed_seconds())};
        if (summary_.ranks > 0) {
            const std::string& launcher = profile_.run.launcher;
            const size_t steps = selection_.steps().size();
            parts.push_back(counted(summary_.ranks, "rank") + (steps > 1 ? " in " + counted(steps, "step") : "") +
                            (launcher.empty() ? "" : " (" + launcher + ")"));
        }
        if (summary_.processes > std::max<size_t>(summary_.ranks, 1)) {
            parts.push_back(counted(summary_.processes, "process", "processes"));
        }
        parts.push_back(counted(summary_.threads, "thread"));
        if (summary_.hosts > 1) parts.push_back(counted(summary_.hosts, "host"));
        parts.push_back(seconds_label(summary_.kernel_cpu_seconds) + " of CPU time");
        if (summary_.paused_seconds > 0) parts.push_back(seconds_label(summary_.paused_seconds) + " of it paused");
        return joined(parts, ", ");
    }

    [[nodiscard]] std::string samples() const {
        const double samples = std::round(summary_.cpu.samples);
        if (samples == 0) {
            // A script of brief processes can miss every tick, and still have cost something.
            constexpr double kWorthTelling = 0.01;
            const std::string cost = summary_.overhead_seconds >= kWorthTelling ? cost_phrase(summary_) : "";
            return cost.empty() ? "none" : "none, " + cost;
        }
        Phrases parts = {table::cell_text(samples, table::Unit::count)};
        if (const auto rate = summary_.achieved_rate) {
            constexpr double kNearEnough = 0.1;
            const bool as_asked = std::abs(*rate - profile_.run.rate) <= kNearEnough * profile_.run.rate;
            parts[0] += fmt::format(" at {:.{}f} Hz", *rate, *rate < 10 ? 1 : 0);
            if (!as_asked) parts[0] += fmt::format(" ({} asked)", profile_.run.rate);
        }
        if (const auto share = summary_.accounted_share) parts.push_back(percent_label(*share) + " of the CPU time");
        const auto whole = summary_.complete_stack_share;
        parts.push_back(whole ? percent_label(*whole) + " whole stacks" : "no stacks");
        if (std::string cost = cost_phrase(summary_); !cost.empty()) parts.push_back(std::move(cost));
        return joined(parts, ", ");
    }

    [[nodiscard]] std::string events() const {
        Phrases parts;
        for (size_t index = 0; index < profile_.events.size(); ++index) {
            const profile::Event& event = profile_.events[index];
            const std::optional<double> count = summary_.events[index];
            std::string& part = parts.emplace_back(event.name + " ");
            const bool total_only = selection_.is_total_only(event_metric(index));
            if (!count) {
                part += total_only ? "not placed (see --deltas)" : "not counted";
                continue;
            }
            part += table::cell_text(*count, table::Unit::short_count) + (total_only ? " (total only)" : "");
            constexpr double kAllTheTime = 0.995;
            if (event.counted_share < kAllTheTime) {
                part += fmt::format(" (scaled from {:.0f}% of the time)", 100 * event.counted_share);
            }
        }
        return joined(parts, ", ");
    }

    [[nodiscard]] std::string filters() const {
        const Filters& filters = selection_.filters();
        Phrases parts;
        for (const auto& [words, value] : {std::pair{"step ", filters.step},
                                           {"rank ", filters.ranks},
                                           {"thread ", filters.threads},
                                           {"stacks through ", filters.function},
                                           {"module ", filters.module},
                                           {"region ", filters.region},
                                           {"seconds ", filters.time_range}}) {
            if (!value.empty()) parts.push_back(words + value);
        }
        if (parts.empty()) return "";
        return fmt::format("only {}: {} of {}", joined(parts, ", "), seconds_label(summary_.time.value),
                           selection_.name_of(selection_.time()));
    }

    [[nodiscard]] std::string activity() const {
        if (busy_seconds_ <= 0) return "";
        Phrases parts;
        for (size_t index = 0; index < kActivityNames.size(); ++index) {
            const double seconds = summary_.activity_seconds.at(index);
            if (seconds <= 0 || !summary_.shows_activity(index)) continue;
            parts.push_back(fmt::format("{} {}", kActivityNames.at(index), percent_label(seconds / busy_seconds_)));
        }
        constexpr double kWorthSaying = 0.02;
        const double off_cpu = summary_.off_cpu_seconds / busy_seconds_;
        const bool waits = summary_.has_several_activities();
        if (off_cpu < kWorthSaying) return waits ? joined(parts, ", ") : "";
        if (!waits) {
            return fmt::format("on the CPU for {}, off it for {} ({})", percent_label(1 - off_cpu),
                               percent_label(off_cpu), seconds_label(summary_.off_cpu_seconds));
        }
        return fmt::format("{}; off the CPU for {} ({})", joined(parts, ", "), percent_label(off_cpu),
                           seconds_label(summary_.off_cpu_seconds));
    }

    void add_mpi_calls() {
        constexpr size_t kMostCalls = 2;
        constexpr double kLeastShare = 0.02;
        constexpr double kLopsided = 1.25;
        for (size_t index = 0; index < std::min(kMostCalls, summary_.mpi_calls.size()); ++index) {
            const MpiCall& call = summary_.mpi_calls[index];
            if (call.seconds.value < kLeastShare * busy_seconds_) break;
            std::string text = fmt::format("{} in {}", percent_label(call.seconds.value / busy_seconds_),
                                           function_label(profile_, call.call));
            if (call.caller) text += " from " + function_label(profile_, *call.caller);
            if (call.ranks.max > kLopsided * call.ranks.mean)
                text += ", most on " + rank_label(profile_, call.ranks.max_owner, call.ranks.step);
            add(Kind::insight, "MPI", text);
        }
    }

    /// A difference of less than a sample is chance.
    [[nodiscard]] bool is_even(const Imbalance& imbalance) const {
        constexpr double kEven = 0.02;
        return imbalance.seconds_to_save < kEven * imbalance.work.max ||
               imbalance.seconds_to_save * profile_.run.rate < 1;
    }

    void add_imbalance_lines() {
        const auto& by_wall = summary_.wall_imbalance;
        const auto& by_clock = summary_.imbalance;
        if (by_wall && !is_even(*by_wall)) {
            add_imbalance(*by_wall, "with time off the CPU, ");
            if (by_clock && !is_even(*by_clock)) add_imbalance(*by_clock, "by CPU time alone, ");
        } else if (by_clock) {
            add_imbalance(*by_clock, "");
        }
    }

    void add_imbalance(const Imbalance& imbalance, const char* clock) {
        const auto owner = [&](uint32_t id) {
            return imbalance.over_ranks ? rank_label(profile_, id, imbalance.work.step) : thread_label(profile_, id);
        };
        const Spread& work = imbalance.work;
        if (imbalance.seconds_to_save <= 0) {
            add(Kind::insight, "Imbalance", "none to speak of: the differences are within the noise of sampling");
            return;
        }
        if (is_even(imbalance)) {
            add(Kind::insight, "Imbalance",
                fmt::format("none to speak of: the slowest, {}, works {} more than the mean", owner(work.max_owner),
                            percent_label(imbalance.seconds_to_save / work.mean)));
            return;
        }
        add(Kind::insight, "Imbalance",
            fmt::format("{}{} is slowest ({}, mean {}); balancing could save {}", clock, owner(work.max_owner),
                        seconds_label(work.max), seconds_label(work.mean), seconds_label(imbalance.seconds_to_save)));
        if (!imbalance.function) return;
        const Spread& seconds = imbalance.function_seconds;
        add(Kind::insight, "Imbalance",
            fmt::format("worst in {}: {} on {}, {} on {}", function_label(profile_, *imbalance.function),
                        seconds_label(seconds.max), owner(seconds.max_owner), seconds_label(seconds.min),
                        owner(seconds.min_owner)));
    }

    [[nodiscard]] Phrases missing_ranks() const {
        Phrases lines;
        const auto add_line = [&](const std::vector<uint32_t>& missing, const std::string& of_step) {
            if (missing.empty()) return;
            lines.push_back(fmt::format("{} {}{} left no profile, and {} in no figure",
                                        missing.size() == 1 ? "rank" : "ranks", number_list(missing), of_step,
                                        missing.size() == 1 ? "is" : "are"));
        };
        const auto& steps = profile_.run.steps;
        if (steps.size() <= 1 || !selection_.filters().step.empty()) {
            add_line(profile_.run.missing_ranks, "");
            return lines;
        }
        for (size_t step = 0; step < steps.size(); ++step) {
            add_line(steps[step].missing_ranks, fmt::format(" of step {}", step));
        }
        return lines;
    }

    void add_warnings() {
        add_some(Kind::warning, "Missing", missing_ranks());
        for (std::string& loss : loss_lines(selection_, summary_)) add(Kind::warning, "Lost", std::move(loss));
        add_some(Kind::warning, "Warning", profile_.run.warnings);
    }

    void add_notes() {
        if (summary_.unfinished_processes > 0) {
            add(Kind::note, "Note",
                fmt::format("{} not seen to exit: ended by a raw system call (as Go does), killed, or still running. "
                            "Samples up to that point are here.",
                            counted(summary_.unfinished_processes, "process was", "processes were")));
        }
        if (std::round(summary_.cpu.samples) == 0 && !selection_.filters_costs() && selection_.time() != kWallTime &&
            profile_.run.losses.empty()) {
            constexpr double kLongEnough = 0.1;
            const bool waited = profile_.run.seconds > std::max(kLongEnough, 10 * summary_.kernel_cpu_seconds);
            add(Kind::note, "Note",
                waited ? "Too little CPU time for a sample: the profiled processes mostly waited. Any child that is "
                         "static, or runs in a sandbox, is not in the profile."
                       : "Too little CPU time for a sample. Run for longer, or raise the rate with -r.");
        }
        if (selection_.steps().size() > 1) {
            add(Kind::note, "Note",
                "Figures are summed over the steps, and ranks are compared within one. --by step lists them, and "
                "--step selects one.");
        }
        add_partial_events();
        add_partly_placed_events();
        add_some(Kind::note, "Note", profile_.run.notes);
        add_some(Kind::note, "Program says", profile_.run.program_notes);
        if (summary_.launchers_left_out > 0) {
            add(Kind::note, "Note",
                fmt::format("{} left out; --launchers shows {}.",
                            counted(summary_.launchers_left_out, "launcher process is", "launcher processes are"),
                            summary_.launchers_left_out == 1 ? "it" : "them"));
        }
        if (const auto& others = profile_.run.other_runs; !others.empty()) {
            add(Kind::note, "Note",
                fmt::format("This is {}. The directory also holds {}.", profile_.run.name,
                            some_of({others.begin(), others.end()})));
        }
    }

    void add_partial_events() {
        for (size_t event = 0; event < profile_.events.size(); ++event) {
            double all = 0;
            double missed = 0;
            for (const uint32_t id : selection_.threads()) {
                const profile::Thread& thread = profile_.threads[id];
                all += thread.cpu_seconds;
                if (event >= thread.event_totals.size() || !thread.event_totals[event]) missed += thread.cpu_seconds;
            }
            constexpr double kNegligible = 0.001;
            if (!summary_.events[event] || missed <= kNegligible * all) continue;
            // The reader has a note of its own where the share is large.
            const auto says_so = [&](const std::string& note) {
                return note.starts_with(profile_.events[event].name + " was not counted");
            };
            if (std::ranges::any_of(profile_.run.notes, says_so)) continue;
            add(Kind::note, "Note",
                fmt::format("{} was not counted on threads with {} of the CPU time.", profile_.events[event].name,
                            percent_label(missed / all)));
        }
    }

    void add_partly_placed_events() {
        for (const profile::Metric metric : selection_.metrics()) {
            const auto threads = std::ranges::count_if(
                selection_.threads(), [&](uint32_t id) { return selection_.is_total_only(metric, id); });
            if (threads == 0) continue;
            add(Kind::note, "Note",
                fmt::format("{} has no overflows on {}, whose count is {}. --deltas places it by timer samples.",
                            selection_.name_of(metric), counted(static_cast<size_t>(threads), "thread"),
                            profile::kUnattributed));
        }
    }

    /// A large job can have a line from every rank.
    void add_some(Kind kind, const char* label, const std::vector<std::string>& lines) {
        constexpr size_t kMostLines = 12;
        for (size_t index = 0; index < std::min(lines.size(), kMostLines); ++index) add(kind, label, lines[index]);
        if (lines.size() > kMostLines) {
            add(kind, label, fmt::format("… and {} more, which --format json lists.", lines.size() - kMostLines));
        }
    }

    const Selection& selection_;
    const Summary& summary_;
    const profile::Profile& profile_;
    double busy_seconds_;
    std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> findings(const Selection& selection, const Summary& summary) {
    return Writer(selection, summary).write();
}

}  // namespace strobo::analysis

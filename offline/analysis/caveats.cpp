// The lines of a report's header that say what was lost or not measured.

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "offline/analysis/blind_spots.h"
#include "offline/analysis/cost_and_loss.h"
#include "offline/analysis/header_writer.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/lost_frames.h"

namespace strobo::analysis {
namespace {

class CaveatWriter : public HeaderWriter {
public:
    using HeaderWriter::HeaderWriter;

    void write() {
        add_warnings();
        add_notes();
    }

private:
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
        if (const double seconds = seconds_maybe_under_function(selection_); seconds > 0) {
            add(Kind::warning, "Warning",
                fmt::format("--function may miss up to {}, in folded stacks that have lost frames. All figures are "
                            "lower bounds.",
                            seconds_label(seconds)));
        }
    }

    void add_notes() {
        if (summary_.unfinished_processes > 0) {
            add(Kind::note, "Note",
                fmt::format(
                    "{} not seen to exit: ended by a raw system call (as Go does), killed, or still running. "
                    "Samples up to that point are here, but a last wait counts only up to the last sign of life.",
                    counted(summary_.unfinished_processes, "process was", "processes were")));
        }
        if (std::round(summary_.cpu.samples) == 0 && !selection_.filters_costs() &&
            selection_.time() != profile::kWallTime && profile_.run.losses.empty()) {
            constexpr double kLongEnough = 0.1;
            const bool waited = profile_.run.seconds > std::max(kLongEnough, 10 * summary_.kernel_cpu_seconds);
            constexpr double kSamplesDue = 10;
            const bool were_due =
                summary_.cpu.unseen * profile_.run.rate > kSamplesDue * static_cast<double>(summary_.threads);
            add(Kind::note, "Note",
                were_due ? "No clock could take a fair sample: the threads were in the kernel or off the CPU when one "
                           "was due, or kept step with the kernel's tick."
                : summary_.unfinished_processes > 0
                    ? "No sample was taken. The CPU time of a process that was not seen to end can be missing too."
                : waited ? "Too little CPU time for a sample: the profiled processes mostly waited. Any child that is "
                           "static, or runs in a sandbox, is not in the profile."
                         : "Too little CPU time for a sample. Run for longer, or raise the rate with -r.");
        }
        if (selection_.steps().size() > 1) {
            add(Kind::note, "Note",
                "Figures are summed over the steps, and ranks are compared within one. --by step lists them, and "
                "--step selects one.");
        }
        if (constexpr double kWorthSaying = 0.02; summary_.cpu.doubtful > kWorthSaying * summary_.cpu.value) {
            add(Kind::note, "Note",
                fmt::format("For {} of the CPU time, samples may have kept step with threads that are paced, brief, "
                            "often asleep, or spin on a shared CPU. They then favour some code, so the intervals are "
                            "wide, and other code can lack a row.",
                            percent_label(summary_.cpu.doubtful / summary_.cpu.value)));
        }
        if (summary_.maybe_suspended_seconds > 0) {
            add(Kind::note, "Note",
                fmt::format("The job may have been suspended for {}: a thread slept that long in no known call, and so "
                            "did those beside it. So imbalance goes by CPU time alone, and the efficiencies' intervals "
                            "are wide.",
                            seconds_label(summary_.maybe_suspended_seconds)));
        }
        add(Kind::note, "Note", note_of_unattributed_time(selection_, summary_));
        add(Kind::note, "Note", note_of_missing_symbols(selection_));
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
        for (const profile::MetricId event : selection_.events()) {
            double all = 0;
            double missed = 0;
            for (const uint32_t id : selection_.threads()) {
                const profile::Thread& thread = profile_.threads[id];
                all += thread.cpu_seconds;
                if (!thread.total(event)) missed += thread.cpu_seconds;
            }
            constexpr double kNegligible = 0.001;
            if (!summary_.events[event] || missed <= kNegligible * all) continue;
            // The reader has a note of its own where the share is large.
            const auto says_so = [&](const std::string& note) {
                return note.starts_with(selection_.name_of(event) + " was not counted");
            };
            if (std::ranges::any_of(profile_.run.notes, says_so)) continue;
            add(Kind::note, "Note",
                fmt::format("{} was not counted on threads with {} of the CPU time.", selection_.name_of(event),
                            percent_label(missed / all)));
        }
    }

    void add_partly_placed_events() {
        for (const profile::MetricId metric : selection_.metrics()) {
            const auto threads = std::ranges::count_if(
                selection_.threads(), [&](uint32_t id) { return selection_.is_total_only(metric, id); });
            if (threads == 0) continue;
            add(Kind::note, "Note",
                fmt::format("{} has no overflows on {}, whose count is {}. --deltas places it by timer samples.",
                            selection_.name_of(metric), counted(static_cast<size_t>(threads), "thread"),
                            traits_of(profile::Marker::unattributed).name));
        }
    }
};

}  // namespace

void add_caveats(const Selection& selection, const Summary& summary, std::vector<HeaderLine>& header) {
    CaveatWriter(selection, summary, header).write();
}

}  // namespace strobo::analysis

// The lines of a report's header that say what ran and how it was sampled.

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "offline/analysis/cost_and_loss.h"
#include "offline/analysis/header_writer.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/last_places.h"
#include "offline/analysis/memory.h"
#include "offline/analysis/units.h"
#include "offline/table/formats.h"

namespace strobo::analysis {
namespace {

class FactWriter : public HeaderWriter {
public:
    using HeaderWriter::HeaderWriter;

    void write() {
        add(Kind::fact, "Program", command_label(profile_.run.command));
        add(Kind::fact, "Run", run());
        add(Kind::fact, "Samples", samples());
        add(Kind::fact, "Events", events());
        add(Kind::fact, "Memory", memory_sentence(selection_));
        add(Kind::fact, "Showing", filters());
    }

private:
    [[nodiscard]] std::string run() const {
        Phrases parts = {(length_is_lower_bound(selection_) ? "at least " : "") +
                         seconds_label(selection_.elapsed_seconds())};
        if (summary_.ranks > 0) {
            const std::string& launcher = profile_.run.launcher;
            const size_t steps = selection_.steps().size();
            parts.push_back(counted(summary_.ranks, "rank") + (steps > 1 ? " in " + counted(steps, "step") : "") +
                            (launcher.empty() ? "" : " (" + launcher + ")"));
        }
        if (summary_.processes > std::max<size_t>(summary_.ranks, 1)) {
            parts.push_back(counted(summary_.processes, "process", "processes"));
        }
        parts.push_back(summary_.at_least() + counted(summary_.threads, "thread"));
        if (summary_.hosts > 1) parts.push_back(counted(summary_.hosts, "host"));
        parts.push_back(cpu_time_phrase(summary_));
        if (summary_.paused_seconds > 0) parts.push_back(seconds_label(summary_.paused_seconds) + " of it paused");
        return with_commas(parts);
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
        return with_commas(parts);
    }

    [[nodiscard]] std::string events() const {
        Phrases parts;
        for (const profile::MetricId id : selection_.events()) {
            const profile::Metric& event = profile_.metrics[id];
            const std::optional<double> count = summary_.events[id];
            std::string& part = parts.emplace_back(event.name + " ");
            const bool total_only = selection_.is_total_only(id);
            if (!count) {
                part += total_only ? "not placed (see --deltas)" : "not counted";
                continue;
            }
            part += summary_.at_least() + figure_label(event, *count) + (total_only ? " (total only)" : "");
            if (event.combine == profile::Combine::peak) part += " at the peak";
            constexpr double kAllTheTime = 0.995;
            if (event.counted_share < kAllTheTime) {
                part += fmt::format(" (scaled from {:.0f}% of the time)", 100 * event.counted_share);
            }
        }
        return with_commas(parts);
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
                                           {"activity ", filters.activities},
                                           {"seconds ", filters.time_range}}) {
            if (!value.empty()) parts.push_back(words + value);
        }
        if (parts.empty()) return "";
        return fmt::format("only {}: {} of {}", with_commas(parts), seconds_label(summary_.time.value),
                           selection_.name_of(selection_.time()));
    }
};

}  // namespace

void add_facts(const Selection& selection, const Summary& summary, std::vector<HeaderLine>& header) {
    FactWriter(selection, summary, header).write();
}

}  // namespace strobo::analysis

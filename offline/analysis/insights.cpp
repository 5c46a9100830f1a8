// The lines of a report's header that say where the time went.

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/header_writer.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/last_places.h"

namespace strobo::analysis {
namespace {

class InsightWriter : public HeaderWriter {
public:
    using HeaderWriter::HeaderWriter;

    void write() {
        add_last_places();
        add(Kind::insight, "Activity", activity());
        add_mpi_calls();
        add_imbalance_lines();
    }

private:
    [[nodiscard]] std::string activity() const {
        if (summary_.activity_seconds <= 0) return "";
        Phrases parts;
        for (const ActivityTime& activity : summary_.activities) {
            constexpr double kRoundsToNothing = 0.0005;
            if (activity.seconds <= kRoundsToNothing * summary_.activity_seconds || !activity.shown) continue;
            parts.push_back(activity.name + " " + percent_label(activity.seconds / summary_.activity_seconds));
        }
        constexpr double kWorthSaying = 0.02;
        const double off_cpu = summary_.off_cpu_seconds / summary_.activity_seconds;
        const std::string seconds_off = summary_.at_least() + seconds_label(summary_.off_cpu_seconds);
        const bool waits = summary_.several_activities;
        if (off_cpu < kWorthSaying) return waits ? with_commas(parts) + " of elapsed time" : "";
        if (!waits) {
            return fmt::format("on the CPU for {} of elapsed time, off it for {} ({})", percent_label(1 - off_cpu),
                               percent_label(off_cpu), seconds_off);
        }
        return fmt::format("{} of elapsed time; off the CPU for {} ({})", with_commas(parts), percent_label(off_cpu),
                           seconds_off);
    }

    /// The odd ones out, and then the crowd.
    void add_last_places() {
        constexpr size_t kMostLines = 5;
        if (!may_have_hung(selection_)) return;
        std::vector<ThreadsAtPlace> places = last_places(selection_);
        // A library's own threads give way to those that run the user's code.
        const auto runs_own_code = [&](const ThreadsAtPlace& place) {
            return place.own_caller || profile_.function_at(place.node).kind == profile::CodeKind::own;
        };
        if (places.size() > kMostLines) std::stable_partition(places.begin(), places.end() - 1, runs_own_code);
        // No sample shows that a call has returned, if the next one follows at once.
        const auto is_in_mpi = [&](const ThreadsAtPlace& place) {
            return place.waiting && profile_.function_at(place.node).marker == profile::Marker::mpi_call;
        };
        const bool may_be_served = !std::ranges::all_of(places, is_in_mpi);
        for (size_t index = 0; index < places.size(); ++index) {
            const char* doubt = may_be_served && is_in_mpi(places[index]) ? ", in one call or many" : "";
            if (index < kMostLines - 1 || index + 1 == places.size())
                add(Kind::insight, "Where", last_place_sentence(profile_, places[index]) + doubt);
        }
        if (places.size() > kMostLines)
            add(Kind::insight, "Where",
                fmt::format("… and {} more, which --format json lists.", places.size() - kMostLines));
    }

    void add_mpi_calls() {
        constexpr size_t kMostCalls = 2;
        constexpr double kLeastShare = 0.02;
        constexpr double kLopsided = 1.25;
        for (size_t index = 0; index < std::min(kMostCalls, summary_.mpi_calls.size()); ++index) {
            const MpiCall& call = summary_.mpi_calls[index];
            if (call.seconds.value < kLeastShare * summary_.activity_seconds) break;
            std::string text =
                fmt::format("{} of elapsed time in {}", percent_label(call.seconds.value / summary_.activity_seconds),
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
            add(Kind::insight, "Imbalance",
                "none to speak of: any waiting for uneven work is within the noise of sampling");
            return;
        }
        if (is_even(imbalance)) {
            add(Kind::insight, "Imbalance",
                fmt::format("none to speak of: the slowest, {}, works {} more than the mean", owner(work.max_owner),
                            percent_label(imbalance.seconds_to_save / work.mean)));
            return;
        }
        const auto& most = imbalance.seconds_to_save_on_their_cpus;
        add(Kind::insight, "Imbalance",
            fmt::format("{}{} is slowest ({}, mean {}); balancing could save {}{}", clock, owner(work.max_owner),
                        seconds_label(work.max), seconds_label(work.mean), seconds_label(imbalance.seconds_to_save),
                        most ? " with a free CPU for each thread, but at most " + seconds_label(*most) + " here" : ""));
        if (!imbalance.function) return;
        // An offset in a library tells nothing, and the finding names its caller.
        if (is_unnamed_in_library(profile_, profile_.functions[*imbalance.function])) return;
        const Spread& seconds = imbalance.function_seconds;
        add(Kind::insight, "Imbalance",
            fmt::format("worst in {}: {} on {}, {} on {}", function_label(profile_, *imbalance.function),
                        seconds_label(seconds.max), owner(seconds.max_owner), seconds_label(seconds.min),
                        owner(seconds.min_owner)));
    }
};

}  // namespace

void add_insights(const Selection& selection, const Summary& summary, std::vector<HeaderLine>& header) {
    InsightWriter(selection, summary, header).write();
}

}  // namespace strobo::analysis

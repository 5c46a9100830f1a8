// Views of waiting. Their seconds always include time asleep.

#include <algorithm>
#include <cmath>
#include <utility>

#include "offline/analysis/labels.h"
#include "offline/analysis/messages.h"
#include "offline/views/event_columns.h"
#include "offline/views/spread_columns.h"

namespace strobo::views {
namespace {

using ByActivity = std::vector<analysis::Tally>;

ByActivity sums_by_activity(const analysis::Selection& selection, profile::MetricId metric) {
    ByActivity sums(selection.profile().activities.size());
    for (const uint32_t thread : selection.threads()) {
        if (selection.profile().threads[thread].helper) continue;
        for (const auto& charge : selection.charges(thread, metric)) sums[charge.activity] += charge.tally;
    }
    return sums;
}

/// `in_known_rows` is the time that has no place in the code, but of which these rows have their parts.
void add_wall_seconds(Sheet& sheet, const Subject& subject, const std::function<analysis::Tally(uint32_t)>& tally_of,
                      double in_known_rows = 0) {
    analysis::Tally whole = subject.selection.unfiltered(profile::kWallTime);
    analysis::Tally selected;
    for (const analysis::Tally& part : sums_by_activity(subject.selection, profile::kWallTime)) selected += part;
    whole.unseen -= in_known_rows;
    selected.unseen -= in_known_rows;
    const double all = selected.value;
    const auto interval = [&](uint32_t row) { return analysis::interval_of(tally_of(row), whole); };
    sheet.add({"samples"}, [&](uint32_t row) { return std::lround(tally_of(row).samples); });
    sheet.add({"self_seconds", "seconds", table::Unit::seconds}, [&](uint32_t row) { return tally_of(row).value; });
    sheet.add({.key = "self_interval", .interval = true}, interval);
    sheet.add({"total_seconds"}, [&](uint32_t row) { return tally_of(row).value; });
    sheet.add({.key = "share",
               .heading = "share",
               .unit = table::Unit::share,
               .note = share_note(subject.selection, profile::kWallTime)},
              [&](uint32_t row) { return share_cell(tally_of(row).value, all); });
    sheet.add({"", "±", table::Unit::margin},
              [&](uint32_t row) { return share_cell(views::margin_of(tally_of(row), selected), all); });
}

/// A call that has time but no count is one that --messages doesn't wrap, or one that never returned.
void add_message_columns(Sheet& sheet, const std::vector<analysis::MpiCall>& calls) {
    using analysis::Amount;
    using table::Cell;
    const profile::Profile& profile = sheet.selection().profile();
    std::vector<analysis::Messages> rows(calls.size());
    for (const Amount amount : analysis::kAmountsOfMessages) {
        const auto metric = analysis::metric_of(profile, amount);
        for (size_t row = 0; metric && row < rows.size(); ++row)
            rows[row].add(amount, calls[row].events[*metric].value);
    }
    const bool has_calls = analysis::metric_of(profile, Amount::mpi_calls).has_value();
    const bool has_bytes = analysis::metric_of(profile, Amount::sent_bytes).has_value();
    const auto exact = [&](uint32_t row, double figure) {
        // What a call does with a file is no message.
        const bool is_known =
            has_bytes && rows[row].calls > 0 && !profile.functions[calls[row].call].name.starts_with("MPI_File_");
        return is_known && std::isfinite(figure) ? Cell{std::lround(figure)} : Cell{};
    };
    sheet.add({"calls", shown_if(has_calls, "calls"), table::Unit::count},
              [&](uint32_t row) { return rows[row].calls > 0 ? Cell{std::lround(rows[row].calls)} : Cell{}; });
    if (has_calls) sheet.mark_telling();
    sheet.add({"bytes", shown_if(has_bytes, "bytes"), table::Unit::bytes},
              [&](uint32_t row) { return exact(row, rows[row].bytes()); });
    if (has_bytes) sheet.mark_telling();
    sheet.add({"mean_message_bytes", shown_if(has_bytes, "mean size"), table::Unit::bytes, "", Dispensable::busy_event},
              [&](uint32_t row) { return share_cell(rows[row].bytes(), rows[row].count()); });
    sheet.add({"sends"}, [&](uint32_t row) { return exact(row, rows[row].sends); });
    sheet.add({"sent_bytes"}, [&](uint32_t row) { return exact(row, rows[row].sent_bytes); });
    sheet.add({"receives"}, [&](uint32_t row) { return exact(row, rows[row].receives); });
    sheet.add({"received_bytes"}, [&](uint32_t row) { return exact(row, rows[row].received_bytes); });
    if (has_bytes)
        sheet.add_footnote("Bytes are those sent plus those received. See also --by message-size and --by rank-pair.");
}

}  // namespace

View activity_view(const Subject& subject) {
    const analysis::Selection& selection = subject.selection;
    ByActivity wall = sums_by_activity(selection, profile::kWallTime);
    double in_known_rows = 0;
    for (size_t row = 0; row < wall.size(); ++row) {
        if (selection.profile().activities[row].role != profile::Activity::Role::unseen)
            in_known_rows += std::exchange(wall[row].unseen, 0);
    }
    const ByActivity off_cpu = sums_by_activity(selection, profile::kOffCpuTime);
    std::vector<std::optional<ByActivity>> events(selection.profile().metrics.size());
    for (const profile::MetricId metric : selection.metrics()) {
        if (selection.is_event(metric)) events[metric] = sums_by_activity(selection, metric);
    }

    std::vector<uint32_t> rows = every_group(wall.size());
    std::erase_if(rows, [&](uint32_t row) { return !subject.summary.activities[row].shown; });

    Sheet sheet(subject, std::move(rows));
    sheet.add({"name", "activity"}, [&](uint32_t row) { return subject.summary.activities[row].name; });
    add_wall_seconds(
        sheet, subject, [&](uint32_t row) { return wall.at(row); }, in_known_rows);
    sheet.add({"off_cpu_seconds", "off-CPU s", table::Unit::seconds},
              [&](uint32_t row) { return off_cpu.at(row).value; });

    std::vector<analysis::Owner> ranks = analysis::working_ranks_of(selection);
    const auto activity_of = [](const analysis::Charge& charge) { return uint32_t{charge.activity}; };
    add_rank_spreads(
        sheet, analysis::spreads(selection, ranks, profile::kWallTime, ranks.empty() ? 0 : wall.size(), activity_of),
        table::Unit::seconds, ranks.size() > selection.steps().size());
    add_placed_counts(sheet, [&](uint32_t row, profile::MetricId metric) -> metrics::Operand {
        const auto& sums = selection.is_event(metric) ? events[metric] : wall;
        if (!sums) return {};
        return {sums->at(row).value, std::lround(sums->at(row).samples)};
    });
    if (subject.summary.helper_sleep_seconds > 0) {
        sheet.add_footnote("Helper threads slept for another " +
                           analysis::seconds_label(subject.summary.helper_sleep_seconds) + ".");
    }
    return std::move(sheet).finish(View::Keep::all);
}

View mpi_call_view(const Subject& subject) {
    const auto& calls = subject.summary.mpi_calls;
    const auto& functions = subject.selection.profile().functions;
    const auto call = [&](uint32_t row) { return functions[calls[row].call].name; };
    const auto caller = [&](uint32_t row) {
        const auto id = calls[row].caller;
        return id ? functions[*id].name : table::Cell{};
    };
    std::vector<analysis::Spread> spreads;
    for (size_t row = 0; row < calls.size() && subject.summary.ranks > 0; ++row) spreads.push_back(calls[row].ranks);

    Sheet sheet(subject, every_group(calls.size()));
    sheet.add({"name"}, call);
    sheet.add({"caller"}, caller);
    add_wall_seconds(sheet, subject, [&](uint32_t row) { return calls[row].seconds; });
    add_message_columns(sheet, calls);
    add_rank_spreads(sheet, spreads, table::Unit::seconds, subject.summary.ranks > subject.selection.steps().size());
    // Counters say little of a call, whose time is mostly waiting.
    add_count_columns(
        sheet, analysis::events_with_stacks(subject.selection),
        [&](uint32_t row, profile::MetricId event) { return metrics::Operand{calls[row].events[event].value}; });
    sheet.add({"", "call"}, call);
    sheet.add({"", "caller", table::Unit::symbol}, caller);
    return std::move(sheet).finish();
}

}  // namespace strobo::views

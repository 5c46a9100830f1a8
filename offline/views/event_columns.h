#pragma once
// The columns of events, which are all metrics but the clocks, and of the metrics that are derived from them.

#include "offline/views/sheet.h"

namespace strobo::views {

/// One event's figures, with their intervals.
void add_event_columns(Sheet& sheet, const analysis::Sums& sums, Lead lead);
/// Those of each event but the one that the view ranks by, and then the derived metrics.
void add_events(Sheet& sheet, std::span<const analysis::Sums> sums, Lead lead);

/// A row's figure of an event or of the selection's time, where that is not a sum over a Grouping.
using OperandOf = std::function<metrics::Operand(uint32_t group, profile::MetricId metric)>;
/// A plain column for each of `events`.
void add_count_columns(Sheet& sheet, std::span<const profile::MetricId> events, const OperandOf& operand_of);
/// Plain columns for all events and derived metrics, for rows whose figures are measured, such as a thread's.
void add_counts(Sheet& sheet, const OperandOf& operand_of);
/// The same for rows that the samples' stacks tell apart, which have no share of an event that is only a total.
void add_placed_counts(Sheet& sheet, const OperandOf& operand_of);

}  // namespace strobo::views

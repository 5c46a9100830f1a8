#pragma once
// How the figures of each unit are written. Every view, export and diff takes this from here.

#include <string>

#include "offline/profile/metric.h"
#include "offline/table/table.h"

namespace strobo::analysis {

struct UnitStyle {
    const char* name;           ///< In JSON and in the page's data.
    table::Unit cell, margin;   ///< Of a figure in a table, and of half its interval.
    const char* suffix;         ///< Follows a heading, or a figure in a sentence, where the cells don't say the unit.
    const char* key_suffix;     ///< Follows a metric's name in JSON and CSV.
    const char *more, *less;    ///< A diff's verdicts.
    double amounts_per_unit;    ///< Exports hold whole numbers, which they call amounts.
    const char* amount_name;    ///< What an amount counts.
    const char* amount_suffix;  ///< The same, to follow a metric's name.
};

const UnitStyle& style_of(const profile::Metric& metric);

/// An event's name in JSON and CSV: "page-faults", or "allocated_bytes".
std::string key_of(const profile::Metric& metric);
/// A figure in a sentence: "1.23 s", "12.3k" or "1.50 MiB".
std::string figure_label(const profile::Metric& metric, double value);
/// "sum" or "peak"
const char* combine_name(const profile::Metric& metric);

/// Explains the figures of a metric that combines by peak.
constexpr char kPeakMeaning[] = "taken at the moment when it was highest in one process.";

}  // namespace strobo::analysis

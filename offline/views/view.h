#pragma once
// A view is a function from the selected part of a profile to a table. docs/reference/reports.md describes each.

#include <string>
#include <vector>

#include "offline/analysis/header.h"
#include "offline/table/table.h"
#include "runtime/hosted/metrics/metric.h"

namespace strobo::views {

/// What every view reads.
struct Subject {
    const analysis::Selection& selection;
    const analysis::Summary& summary;
    std::vector<metrics::Metric> derived;  ///< Made for `event_names()`.
    bool abridged = false;                 ///< For reading, so that rows of no interest may be left out.
};

struct View {
    /// Which rows text keeps when there are too many.
    enum class Keep : uint8_t {
        first,      ///< And any later one that holds much of a `telling` column.
        both_ends,  ///< Of the first `telling` column's range.
        all,
    };
    table::Table table;
    Keep keep = Keep::first;
    /// The indexes of the columns in which a large figure makes a row worth showing, wherever it ranks.
    std::vector<size_t> telling;
    std::vector<size_t> quiet;       ///< The indexes of the columns whose figures are too small to matter in any row.
    size_t leading_rows = SIZE_MAX;  ///< The rest have no cost of their own.
    bool sortable = true;            ///< False where the rows' order carries meaning.
    std::vector<std::string> footnotes;
    /// The names of the columns that are blank because an event is only a total, each with that event.
    std::vector<std::pair<std::string, profile::MetricId>> withheld;
};

/// The names of the profile's events, in their order, as derived metrics refer to them.
std::vector<std::string> event_names(const profile::Profile& profile);

View function_view(const Subject& subject);
View module_view(const Subject& subject);
View line_view(const Subject& subject);
View kind_view(const Subject& shown);

View thread_view(const Subject& subject);
View process_view(const Subject& subject);
/// These two throw if the run has no ranks.
View rank_view(const Subject& subject);
View step_view(const Subject& subject);

View activity_view(const Subject& subject);
View mpi_call_view(const Subject& subject);
View message_size_view(const Subject& subject);
View rank_pair_view(const Subject& subject);
View region_view(const Subject& subject);
/// Throws if the profile is older than the counting of files.
View file_view(const Subject& subject);
/// Throws if the run had no --memory.
View allocation_view(const Subject& subject);

/// Top-down, without the branches whose share is below `least_share`.
View tree_view(const Subject& subject, double least_share);
/// The callers of a function, the function, and its callees.
View calls_view(const Subject& subject, const std::string& function);
/// Throws if the function has no source lines.
View source_view(const Subject& subject, const std::string& function);

}  // namespace strobo::views

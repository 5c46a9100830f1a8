#pragma once
// `strobo report` as text, JSON, CSV or Markdown.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "offline/analysis/selection.h"
#include "offline/table/formats.h"
#include "offline/views/view.h"

namespace strobo::views {

struct Request {
    /// One of `flat_views()`, or "tree", "calls", "source" or "assembly".
    std::string by = "function";
    std::string function;  ///< For the last three.
    std::string format = "text";
    std::string sort;
    std::vector<std::string> metrics;  ///< The user's own, as "name=expression".
    /// The most rows, or 0 for all. By default, all of JSON and CSV and a screenful of text.
    std::optional<size_t> limit;
    /// A tree leaves out the branches below this percentage. By default, none of JSON and CSV.
    std::optional<double> least_percent;
    /// Don't turn to the --own table where libraries hide the user's functions.
    bool keep_libraries = false;

    [[nodiscard]] bool needs_lines() const { return by == "line" || by == "source"; }
    /// Whether the format is for people, rather than programs.
    [[nodiscard]] bool for_reading() const { return format == "text" || format == "markdown"; }
    bool operator==(const Request&) const = default;
};

/// What `--by` takes.
std::vector<std::string> flat_views();

struct Report {
    std::string text;
    /// Of lost data, for stderr, where the format has no place for them. They are safe to print.
    std::vector<std::string> warnings;
};

/// Throws if the request names something that the profile doesn't have.
Report report(const analysis::Selection& selection, const Request& request, const table::Style& style);

/// A report for reading, before it is shortened and fitted to a screen.
struct Draft {
    std::vector<analysis::HeaderLine> header;
    View view;
    bool sorted = false;  ///< By another column than the view's own.
};
std::string text_to_read(Draft draft, const Request& request, const table::Style& style);
/// As above, with `lay_out` in the place of `text_to_read`.
Report report_through(const analysis::Selection& selection, const Request& request,
                      const std::function<std::string(Draft)>& lay_out);

/// What was lost or damaged, safe to print.
std::vector<std::string> warnings_of(const analysis::Selection& selection);

}  // namespace strobo::views

#pragma once

#include <set>

#include "offline/stat/remarks.h"
#include "offline/stat/stat.h"

namespace strobo::stat {

/// What is known once counting is over.
struct Ending {
    std::optional<uint32_t> rank;
    int status = 0;
    std::optional<rusage> usage;
};

/// The text, JSON or CSV of `strobo stat`, a piece at a time.
class StatView {
public:
    StatView(const Session& session, Split split, std::vector<exact::DerivedMetric> metrics, const StatOptions& options,
             table::Style style);

    /// `time` is the end of the interval, in seconds since the start.
    std::string interval(double time, const Figures& figures);
    std::string summary(const Figures& figures, const Ending& ending);
    [[nodiscard]] const Remarks& remarks() const { return remarks_; }

private:
    [[nodiscard]] table::Table table_of(const Figures& figures, std::optional<double> time = std::nullopt) const;
    [[nodiscard]] nlohmann::ordered_json json_of(const Figures& figures) const;
    [[nodiscard]] nlohmann::ordered_json json_summary(const Figures& figures, const Ending& ending) const;
    [[nodiscard]] std::string text_summary(const Figures& figures, const Ending& ending) const;
    [[nodiscard]] table::Table listing(const Place& total) const;
    [[nodiscard]] std::string note_on(size_t event, const Place& total) const;
    [[nodiscard]] std::string series_text(table::Table table);
    [[nodiscard]] std::string title(const Ending& ending) const;

    const Session& session_;
    Remarks remarks_{session_};
    Split split_;
    std::vector<exact::DerivedMetric> metrics_;
    const StatOptions& options_;
    table::Style style_;
    JsonSeries json_{"intervals"};
    std::string last_headings_;
    std::set<size_t> shown_;  ///< The series' columns that have had a figure.
    bool begun_ = false;
};

}  // namespace strobo::stat

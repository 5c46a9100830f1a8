#pragma once
// What strobo_print and strobo_append write. The keys are those of `strobo report --by region`.

#include "runtime/libstrobo/region.h"

namespace strobo::regions {

struct Results {
    struct Event {
        std::string name, unit;
        std::string problem;  ///< Why some region lacks it.
    };
    struct Row {
        const Region* region;
        size_t depth;
        Totals totals;
    };

    std::vector<Event> events;
    std::vector<Row> rows;  ///< Each region before those inside it.
    std::vector<std::string> notes, warnings;
    std::optional<uint32_t> rank;
};

/// JSON is one line, so a file that is appended to is JSON Lines. `first` is false where CSV has its headings already.
std::string format_results(const Results& results, strobo_format format, bool first);

/// See strobo_print and strobo_append. Throws a Failure.
void write_results(const Results& results, strobo_format format, const char* path, bool append);

}  // namespace strobo::regions

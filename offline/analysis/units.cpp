#include "offline/analysis/units.h"

#include <array>

#include "offline/table/formats.h"

namespace strobo::analysis {

const UnitStyle& style_of(const profile::Metric& metric) {
    using table::Unit;
    // By profile::Unit.
    static constexpr std::array<UnitStyle, 3> kStyles = {{
        {"seconds", Unit::seconds, Unit::seconds_margin, " s", "_seconds", "slower", "faster", 1e6, "microseconds",
         " us"},
        {"count", Unit::short_count, Unit::count_margin, "", "", "more", "fewer", 1, "count", ""},
        {"bytes", Unit::bytes, Unit::bytes_margin, "", "_bytes", "more", "less", 1, "bytes", " bytes"},
    }};
    return kStyles.at(static_cast<size_t>(metric.unit));
}

std::string key_of(const profile::Metric& metric) { return metric.name + style_of(metric).key_suffix; }

std::string figure_label(const profile::Metric& metric, double value) {
    return table::cell_text(value, style_of(metric).cell) + style_of(metric).suffix;
}

const char* combine_name(const profile::Metric& metric) {
    return std::array{"sum", "peak"}.at(static_cast<size_t>(metric.combine));
}

}  // namespace strobo::analysis

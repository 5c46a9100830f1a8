#pragma once
// Line charts as SVG, to put inside a page that styles them.

#include <optional>
#include <string>
#include <vector>

#include "offline/table/table.h"

namespace strobo::scaling {

/// Any bytes, as text in HTML or SVG.
std::string html_text(std::string_view raw);

struct Chart {
    struct Line {
        std::string name;
        std::string style;                          ///< A CSS class.
        std::vector<std::optional<double>> values;  ///< By place.
    };
    struct Place {
        std::string label;
        double size = 1;
    };

    std::string title;
    std::string axis;           ///< What the places' labels count.
    std::vector<Place> places;  ///< From the smallest. They are spaced by their logarithms.
    table::Unit unit = table::Unit::number;
    bool logarithmic = false;       ///< Of the values. Those of 0 are then left out.
    std::optional<double> ceiling;  ///< Higher values are drawn at this one.
    std::vector<Line> lines;
};

std::string svg_of(const Chart& chart);

}  // namespace strobo::scaling

#include "offline/scaling/chart.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::scaling {
namespace {

constexpr double kWidth = 400, kHeight = 280;
constexpr double kLeft = 52, kRight = kWidth - 20, kTop = 12, kBottom = kHeight - 44;
constexpr double kMostSteps = 6;

/// Round values that span the chart's, from the lowest. There are at least two.
std::vector<double> ticks_of(const Chart& chart) {
    double low = INFINITY;
    double high = 0;
    for (const Chart::Line& line : chart.lines) {
        for (const std::optional<double>& value : line.values) {
            if (value > 0) low = std::min(low, value.value_or(0)), high = std::max(high, value.value_or(0));
        }
    }
    if (high == 0) low = high = 1;
    high = std::min(high, chart.ceiling.value_or(high));
    double first = 0;
    double step = 0;
    if (chart.logarithmic) {
        first = std::floor(std::log2(low));
        high = std::log2(high);
        step = std::max(std::ceil((high - first) / kMostSteps), 1.0);
    } else {
        const double decade = std::pow(10, std::floor(std::log10(high / kMostSteps)));
        for (const double factor : {10.0, 5.0, 2.5, 2.0, 1.0}) {
            if (high <= kMostSteps * factor * decade) step = factor * decade;
        }
    }
    constexpr double kRoundingError = 1e-9;
    std::vector<double> ticks;
    for (int index = 0; index <= std::max(std::ceil((high - first) / step - kRoundingError), 1.0); ++index)
        ticks.push_back(chart.logarithmic ? std::exp2(first + index * step) : index * step);
    return ticks;
}

class Drawing {
public:
    explicit Drawing(const Chart& chart) : chart_(chart), ticks_(ticks_of(chart)) {}

    std::string draw() && {
        svg_ = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">)", kWidth, kHeight,
                           html_text(chart_.title));
        add_axes();
        // The first lines matter most, so they go on top.
        std::for_each(chart_.lines.rbegin(), chart_.lines.rend(), [&](const Chart::Line& line) { add_line(line); });
        return svg_ + "</svg>\n";
    }

private:
    [[nodiscard]] double x_of(size_t place) const {
        const auto& places = chart_.places;
        // Two layouts of the same size would fall on one spot.
        const bool evenly = std::ranges::adjacent_find(places, {}, &Chart::Place::size) != places.end();
        const auto position = [&](size_t at) { return evenly ? static_cast<double>(at) : std::log(places[at].size); };
        return std::lerp(kLeft, kRight, (position(place) - position(0)) / (position(places.size() - 1) - position(0)));
    }

    [[nodiscard]] double y_of(double value) const {
        const auto height = [&](double of) { return chart_.logarithmic ? std::log(of) : of; };
        const double part = (height(value) - height(ticks_.front())) / (height(ticks_.back()) - height(ticks_.front()));
        return std::lerp(kBottom, kTop, std::min(part, 1.0));
    }

    void add_label(double x, double y, const char* anchor, const std::string& text) {
        svg_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, html_text(text));
    }

    void add_axes() {
        for (const double tick : ticks_) {
            svg_ += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, y_of(tick), kRight);
            add_label(
                kLeft - 8, y_of(tick) + 4, "end",
                chart_.unit == table::Unit::share ? fmt::format("{:.0f}%", 100 * tick) : fmt::format("{:.5g}", tick));
        }
        constexpr double kWidthOfDigit = 8;
        double free_from = 0;
        for (size_t place = 0; place < chart_.places.size(); ++place) {
            svg_ += fmt::format(R"(<path class="grid" d="M{:.1f} {}V{}"/>)", x_of(place), kTop, kBottom);
            const std::string& label = chart_.places[place].label;
            const double half = kWidthOfDigit * static_cast<double>(label.size()) / 2;
            if (x_of(place) - half < free_from) continue;
            add_label(x_of(place), kBottom + 18, "middle", label);
            free_from = x_of(place) + half + 2;
        }
        add_label((kLeft + kRight) / 2, kHeight - 6, "middle", chart_.axis);
    }

    void add_line(const Chart::Line& line) {
        std::string points;
        std::string dots;
        for (size_t place = 0; place < line.values.size(); ++place) {
            const double value = line.values[place].value_or(-1);
            if (value < 0 || (chart_.logarithmic && value == 0)) continue;
            points += fmt::format("{:.1f},{:.1f} ", x_of(place), y_of(value));
            dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{} on {}: {}</title></circle>)",
                                x_of(place), y_of(value), html_text(line.name), chart_.places[place].label,
                                table::cell_text(value, chart_.unit));
        }
        svg_ += fmt::format("\n<g class=\"line {}\"><polyline points=\"{}\"/>{}</g>", line.style, points, dots);
    }

    const Chart& chart_;
    std::vector<double> ticks_;
    std::string svg_;
};

}  // namespace

std::string html_text(std::string_view raw) {
    std::string text;
    for (const char character : table::printable(raw)) {
        const bool is_markup = std::string_view("&<>\"'").find(character) != std::string_view::npos;
        text += is_markup ? fmt::format("&#{};", static_cast<int>(character)) : std::string(1, character);
    }
    return text;
}

std::string svg_of(const Chart& chart) { return Drawing(chart).draw(); }

}  // namespace strobo::scaling

#include <fmt/core.h>
#include <cmath>

#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::table {
namespace {

constexpr double kLongestPlain = 9999.5;

std::string with_commas(std::string digits) {
    const size_t sign = digits.starts_with('-') ? 1 : 0;
    for (size_t at = digits.size(); at > sign + 3;) digits.insert(at -= 3, ",");
    return digits;
}

std::string three_digits(double value) {
    const double size = std::abs(value);
    if (size >= 99.95) return fmt::format("{:.0f}", value);
    if (size >= 9.995) return fmt::format("{:.1f}", value);
    if (size >= 0.9995) return fmt::format("{:.2f}", value);
    return size == 0 ? "0" : fmt::format("{:#.3g}", value);
}

/// From 10,000 on.
std::string with_prefix(double value) {
    for (const char prefix : std::string_view("kMGTPE")) {
        value /= 1000;
        if (std::abs(value) < 999.5) return three_digits(value) + prefix;
    }
    return fmt::format("{:.3g}", value * 1e18);
}

std::string short_count(double value) {
    return std::abs(value) < kLongestPlain ? fmt::format("{:.0f}", value) : with_prefix(value);
}

std::string in_bytes(double value) {
    if (std::abs(value) < 999.5) return fmt::format("{:.0f} B", value);
    for (const char prefix : std::string_view("KMGTP")) {
        value /= 1024;
        if (std::abs(value) < 999.5) return fmt::format("{} {}iB", three_digits(value), prefix);
    }
    return fmt::format("{:.3g} EiB", value / 1024);
}

std::string figure_text(double value, Unit unit) {
    if (!std::isfinite(value)) return unit == Unit::change && value > 0 ? "new" : "";
    const double size = std::abs(value);
    switch (unit) {
        case Unit::integer:
            return fmt::format("{:.0f}", value);
        case Unit::count:
            return with_commas(fmt::format("{:.0f}", value));
        case Unit::short_count:
            return short_count(value);
        case Unit::count_margin:
            return "±" + short_count(value);
        case Unit::bytes:
            return in_bytes(value);
        case Unit::bytes_margin:
            return "±" + in_bytes(value);
        case Unit::seconds_margin:
            return "±" + figure_text(value, Unit::seconds);
        case Unit::seconds:
            if (size >= kLongestPlain) return with_commas(fmt::format("{:.0f}", value));
            return fmt::format("{:.{}f}", value, size >= 0.0005 && size < 0.005 ? 3 : 2);
        case Unit::share:
            return fmt::format("{:.1f}%", 100 * value);
        case Unit::change:
            if (size < 0.0005) return "0.0%";
            return fmt::format("{:+.{}f}%", 100 * value, size < 0.9995 ? 1 : 0);
        case Unit::margin:
            return fmt::format("±{:.1f}", 100 * value);
        default:
            return size < kLongestPlain ? three_digits(value) : with_prefix(value);
    }
}

}  // namespace

std::string cell_text(const Cell& cell, Unit unit) {
    if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
    if (const auto* real = std::get_if<double>(&cell)) return figure_text(*real, unit);
    if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "yes" : "no";
    if (const auto* whole = std::get_if<int64_t>(&cell)) {
        if (unit == Unit::count) return with_commas(std::to_string(*whole));
        const bool plain = unit == Unit::integer || holds_words(unit);
        return plain ? std::to_string(*whole) : figure_text(static_cast<double>(*whole), unit);
    }
    if (const auto* interval = std::get_if<Interval>(&cell)) {
        return fmt::format("{} to {}", figure_text(interval->low, unit), figure_text(interval->high, unit));
    }
    return "";
}

}  // namespace strobo::table

#pragma once
// Figures derived from counts. They depend on the events' names alone, so they work on any machine's profile.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace strobo::metrics {

/// A sum over whatever a row stands for.
struct Operand {
    std::optional<double> value;
    std::optional<uint64_t> samples;  ///< How many it rests on. Missing for an exact count.
};

/// With fewer samples than this in an operand, its 95% interval is wider than ±45%, and a metric is left blank.
constexpr uint64_t kFewestSamples = 20;

struct Metric {
    /// One step of the expression in postfix order.
    struct Step {
        enum class Kind : uint8_t { number, event, seconds, add, subtract, multiply, divide, negate };
        Kind kind;
        double number = 0;
        size_t event = 0;
    };

    std::string key;      ///< In JSON and CSV, such as "ipc".
    std::string heading;  ///< In text, such as "IPC".
    bool share = false;   ///< Reads best as a percentage.
    std::vector<Step> steps;

    /// `events` is in the order of the names that the metric was made for. Missing when an operand is missing or rests
    /// on too few samples, and on division by zero.
    [[nodiscard]] std::optional<double> evaluate(std::span<const Operand> events, const Operand& seconds) const;
};

/// The built-in metrics whose operands are all among these events, under any of their usual names.
std::vector<Metric> builtin_metrics(std::span<const std::string> event_names);

/// A user's `name=expression`: numbers, the events' names, `seconds`, + - * / and parentheses.
/// Throws std::invalid_argument, naming the cause.
Metric parse_metric(std::string_view definition, std::span<const std::string> event_names);

}  // namespace strobo::metrics

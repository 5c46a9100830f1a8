#include <charconv>
#include <cmath>
#include <stdexcept>

#include "runtime/hosted/machine/text.h"
#include "runtime/hosted/metrics/metric.h"

namespace strobo::metrics {
namespace {

using Kind = Metric::Step::Kind;

bool is_word_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '_' || letter == '.' ||
           letter == ':';
}

// NOLINTBEGIN(misc-no-recursion): the length of a definition bounds the depth
class ExpressionParser {
public:
    ExpressionParser(std::string_view metric, std::string_view expression, std::span<const std::string> names)
        : metric_(metric), text_(machine::lower_case(expression)), rest_(text_), names_(names) {}

    std::vector<Metric::Step> parse() {
        sum();
        if (!rest_.empty()) fail("expected + - * or / before '" + std::string(rest_) + "'");
        return steps_;
    }

private:
    [[noreturn]] void fail(const std::string& cause) const {
        throw std::invalid_argument("metric '" + std::string(metric_) + "': " + cause);
    }

    bool take(char symbol) {
        rest_ = machine::trimmed(rest_);
        if (!rest_.starts_with(symbol)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    void sum() {
        product();
        for (bool plus = false; (plus = take('+')) || take('-');) {
            product();
            steps_.push_back({plus ? Kind::add : Kind::subtract});
        }
    }

    void product() {
        factor();
        for (bool times = false; (times = take('*')) || take('/');) {
            factor();
            steps_.push_back({times ? Kind::multiply : Kind::divide});
        }
    }

    void factor() {
        if (take('-')) {
            factor();
            steps_.push_back({Kind::negate});
        } else if (take('(')) {
            sum();
            if (!take(')')) fail("a ')' is missing");
        } else if (!name() && !number()) {
            fail_on_operand();
        }
    }

    [[nodiscard]] bool next_is(const std::string& word) const {
        return rest_.starts_with(word) && (rest_.size() == word.size() || !is_word_letter(rest_[word.size()]));
    }

    // Names hold '-' and '/' themselves, so the longest one that fits wins.
    bool name() {
        const std::string seconds = "seconds";
        size_t length = next_is(seconds) ? seconds.size() : 0;
        Metric::Step step{Kind::seconds};
        for (size_t event = 0; event < names_.size(); ++event) {
            if (names_[event].size() < length || !next_is(machine::lower_case(names_[event]))) continue;
            length = names_[event].size();
            step = {Kind::event, 0, event};
        }
        if (length == 0) return false;
        rest_.remove_prefix(length);
        steps_.push_back(step);
        return true;
    }

    bool number() {
        double value = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        if (error != std::errc() || !std::isfinite(value)) return false;
        rest_.remove_prefix(end - rest_.data());
        steps_.push_back({Kind::number, value});
        return true;
    }

    [[noreturn]] void fail_on_operand() const {
        size_t length = 0;
        while (length < rest_.size() && (is_word_letter(rest_[length]) || rest_[length] == '-')) ++length;
        std::string choices;
        for (const std::string& name : names_) choices += name + ", ";
        fail(
            (length == 0 ? "an operand is missing" : "'" + std::string(rest_.substr(0, length)) + "' was not counted") +
            ". It can use " + choices + "seconds and numbers");
    }

    std::string_view metric_;
    std::string text_;
    std::string_view rest_;
    std::span<const std::string> names_;
    std::vector<Metric::Step> steps_;
};
// NOLINTEND(misc-no-recursion)

double combine(Kind operation, double left, double right) {
    if (operation == Kind::add) return left + right;
    if (operation == Kind::subtract) return left - right;
    if (operation == Kind::multiply) return left * right;
    return right == 0 ? NAN : left / right;
}

double value_of(const Operand& operand) {
    return operand.samples.value_or(kFewestSamples) < kFewestSamples ? NAN : operand.value.value_or(NAN);
}

}  // namespace

Metric parse_metric(std::string_view definition, std::span<const std::string> event_names) {
    constexpr size_t kLongest = 2000;
    if (definition.size() > kLongest) throw std::invalid_argument("a metric can have at most 2,000 characters");
    const size_t equals = definition.find('=');
    const std::string name(machine::trimmed(definition.substr(0, equals)));
    if (equals == std::string_view::npos || name.empty()) {
        throw std::invalid_argument("'" + std::string(definition) +
                                    "' is not a metric. Write name=expression, as in 'cpi=cycles/instructions'");
    }
    return {name, name, false, ExpressionParser(name, definition.substr(equals + 1), event_names).parse()};
}

std::optional<double> Metric::evaluate(std::span<const Operand> events, const Operand& seconds) const {
    std::vector<double> stack;
    for (const Step& step : steps) {
        if (step.kind == Kind::number) {
            stack.push_back(step.number);
        } else if (step.kind == Kind::event || step.kind == Kind::seconds) {
            stack.push_back(value_of(step.kind == Kind::event ? events[step.event] : seconds));
        } else if (step.kind == Kind::negate) {
            stack.back() = -stack.back();
        } else {
            const double right = stack.back();
            stack.pop_back();
            stack.back() = combine(step.kind, stack.back(), right);
        }
    }
    if (!std::isfinite(stack.back())) return std::nullopt;
    return stack.back();
}

}  // namespace strobo::metrics

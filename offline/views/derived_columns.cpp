#include "offline/views/derived_columns.h"

#include <algorithm>

namespace strobo::views {
namespace {

std::vector<profile::MetricId> operands_of(const analysis::Selection& selection, const metrics::Metric& derived) {
    using Kind = metrics::Metric::Step::Kind;
    const std::vector<profile::MetricId> events = selection.profile().events();
    std::vector<profile::MetricId> operands;
    for (const metrics::Metric::Step& step : derived.steps) {
        if (step.kind == Kind::event) operands.push_back(events[step.event]);
        if (step.kind == Kind::seconds) operands.push_back(selection.time());
    }
    return operands;
}

/// An event that keeps a derived metric from being worked out for places in code. It is only a total, or is so on
/// threads where another operand is placed, which would skew their ratio.
std::optional<profile::MetricId> unplaced_operand(const analysis::Selection& selection,
                                                  const std::vector<profile::MetricId>& operands) {
    for (const profile::MetricId operand : operands) {
        double all = 0;
        double skewed = 0;
        for (const uint32_t id : selection.threads()) {
            const auto lacks = [&](profile::MetricId metric) { return selection.is_total_only(metric, id); };
            const double seconds = selection.profile().threads[id].cpu_seconds;
            all += seconds;
            if (lacks(operand) && !std::ranges::all_of(operands, lacks)) skewed += seconds;
        }
        constexpr double kNegligible = 0.01;
        if (selection.is_total_only(operand) || skewed > kNegligible * all) return operand;
    }
    return std::nullopt;
}

}  // namespace

std::vector<std::string> event_names(const profile::Profile& profile) {
    std::vector<std::string> names;
    for (const profile::MetricId event : profile.events()) names.push_back(profile.metrics[event].name);
    return names;
}

void add_derived(Sheet& sheet, const OperandOf& operand_of, bool placed_by_samples) {
    using table::Unit;
    const analysis::Selection& selection = sheet.selection();
    const std::vector<profile::MetricId> events = selection.profile().events();
    int dispensable = Dispensable::derived_metric;
    for (const metrics::Metric& metric : sheet.subject().derived) {
        const std::vector<profile::MetricId> used = operands_of(selection, metric);
        if (const auto event = placed_by_samples ? unplaced_operand(selection, used) : std::nullopt) {
            sheet.add({metric.key, "", Unit::number, "metrics"}, no_cell);
            for (const std::string& name : {metric.key, metric.heading, "metrics." + metric.key})
                sheet.withhold(name, *event);
            sheet.add_footnote(metric.heading + " is left out: " + selection.name_of(*event) +
                               " lacks overflows. --deltas places it by timer samples.");
            continue;
        }
        const bool marked =
            placed_by_samples && std::ranges::any_of(used, [&](auto id) { return selection.about(id).by_deltas; });
        std::vector<metrics::Operand> operands(events.size());
        sheet.add({metric.key, metric.heading + (marked ? "*" : ""), metric.share ? Unit::share : Unit::number,
                   "metrics", dispensable++, false, shown_if(marked, kByDeltasNote)},
                  [&](uint32_t group) {
                      for (size_t i = 0; i < events.size(); ++i) operands[i] = operand_of(group, events[i]);
                      return table::or_missing(metric.evaluate(operands, operand_of(group, selection.time())));
                  });
    }
}

}  // namespace strobo::views

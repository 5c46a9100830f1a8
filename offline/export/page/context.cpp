#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "offline/analysis/inlining.h"
#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {

Context::Context(const analysis::Selection& selected)
    : selection(selected),
      profile(selected.profile()),
      summary(analysis::summarise(selected)),
      metrics(selected.metrics()),
      function_sums(analysis::all_sums(selected, analysis::by_function(selected), analysis::Stacks::as_recorded)),
      names(selected.profile()) {}

size_t Context::list(profile::FunctionId function) {
    const auto [entry, added] = indexes_.try_emplace(function, listed_.size());
    if (added) listed_.push_back(function);
    return entry->second;
}

Json Context::listed_functions() const {
    // A name made by templates can run to many kilobytes.
    constexpr size_t kLongestName = 500;
    const std::vector<profile::FrameKind> frame_kinds = analysis::frame_kinds_by_function(profile);
    Json functions = Json::array();
    for (const profile::FunctionId id : listed_) {
        const std::string& full_name = names.function(id).name;
        const std::string name = table::without_template_arguments(full_name);
        const profile::Module* module = names.module_of(id);
        Json& function =
            functions.emplace_back(Json{{"name", table::cut_end(name, kLongestName)},
                                        {"module", module != nullptr ? table::printable(module->name) : ""},
                                        {"frame", traits_of(frame_kinds[id]).name},
                                        {"kind", name_of(profile.functions[id].kind)}});
        if (name != full_name) function["fullName"] = table::cut_end(full_name, kLongestName);
    }
    return functions;
}

std::vector<profile::FunctionId> Context::costliest(profile::MetricId metric, size_t count) const {
    const auto& self = std::ranges::find(function_sums, metric, &analysis::Sums::metric)->self;
    std::vector<profile::FunctionId> functions;
    for (profile::FunctionId id = 0; id < self.size(); ++id) {
        if (self[id].value > 0) functions.push_back(id);
    }
    std::ranges::stable_sort(functions, std::greater{}, [&](profile::FunctionId id) { return self[id].value; });
    functions.resize(std::min(count, functions.size()));
    return functions;
}

int64_t Context::amount_of(double value, profile::MetricId metric) const {
    return std::llround(value * analysis::style_of(selection.about(metric)).amounts_per_unit);
}

std::vector<bool> greatest(const std::vector<double>& weights, size_t count) {
    std::vector<size_t> order(weights.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](size_t index) { return weights[index]; });
    std::vector<bool> marked(weights.size());
    for (size_t place = 0; place < std::min(count, order.size()); ++place) marked[order[place]] = true;
    return marked;
}

double prominence(std::span<const analysis::Sums> all_sums, uint32_t group) {
    double share = 0;
    for (const analysis::Sums& sums : all_sums) {
        if (sums.selected.value <= 0) continue;
        share = std::max(share, std::max(sums.self[group].value, sums.total[group].value) / sums.selected.value);
    }
    return share;
}

}  // namespace strobo::exports::page

#include "offline/diff/function_choice.h"

#include <fmt/core.h>

#include <stdexcept>

#include "offline/analysis/bare_names.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/lookup.h"
#include "offline/table/text.h"

namespace strobo::diff {
namespace {

std::set<std::string> last_components(const std::set<std::string>& names) {
    std::set<std::string> components;
    for (const std::string& name : names) {
        for (const std::string& part : analysis::names_within(name)) components.insert(analysis::last_component(part));
    }
    return components;
}

bool takes_more(const FunctionChoice& one, const FunctionChoice& other) {
    return std::ranges::any_of(one.chosen, [&](const std::string& name) { return other.passed_over.contains(name); });
}

}  // namespace

FunctionChoice function_choice_of(const analysis::Selection& selection, const std::string& run_label) {
    const std::string& wanted = selection.filters().function;
    if (wanted.empty()) return {};
    FunctionChoice choice{run_label};
    const std::vector<bool> chosen = analysis::functions_with_regions_named(selection.profile(), wanted);
    for (size_t id = 0; id < chosen.size(); ++id) {
        const profile::Function& function = selection.profile().functions[id];
        (chosen[id] ? choice.chosen : choice.passed_over).insert(function.name);
        // A function brings its regions along, whatever their numbers.
        const bool is_by_number =
            !profile::is_series(wanted) && (!function.parallel_region || !profile::series_of(wanted).empty());
        if (!chosen[id] || !is_by_number || function.numbering.count == 0 ||
            profile::series_of(analysis::bare_name(function.name)).empty())
            continue;
        choice.family = analysis::family_of(function.name);
        choice.places.emplace(function.numbering.place, function.numbering.count);
    }
    return choice;
}

void require_same_choice(const FunctionChoice& one, const FunctionChoice& other) {
    if (!one.places.empty() && !other.places.empty() && one.places != other.places) {
        throw std::runtime_error(
            table::printable(fmt::format("the compiler has numbered '{}' differently in '{}' and '{}'. Give that name "
                                         "to --function, to take them all.",
                                         one.family, one.run_label, other.run_label)));
    }
    if (takes_more(one, other) || takes_more(other, one) ||
        last_components(one.chosen) != last_components(other.chosen)) {
        throw std::runtime_error(table::printable(fmt::format(
            "--function takes {} in '{}', but {} in '{}'. Give a name that means the same code in both.",
            analysis::some_of(one.chosen), one.run_label, analysis::some_of(other.chosen), other.run_label)));
    }
}

}  // namespace strobo::diff

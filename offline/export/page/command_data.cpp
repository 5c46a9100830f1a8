#include <nlohmann/json.hpp>

#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

/// The filters that the page has no control for.
Json fixed_arguments(const analysis::Filters& filters) {
    Json arguments = Json::array();
    for (const auto& [option, value] : {std::pair{"--function", filters.function},
                                        {"--module", filters.module},
                                        {"--region", filters.region},
                                        {"--activity", filters.activities}}) {
        if (!value.empty()) arguments.insert(arguments.end(), {option, table::printable(value)});
    }
    for (const auto& [option, is_given] : {std::pair{"--deltas", filters.deltas},
                                           {"--launchers", filters.launchers},
                                           {"--no-inline", filters.fold_inlined},
                                           {"--native", filters.native},
                                           {"--loops", filters.loops},
                                           {"--offsets", filters.offsets}}) {
        if (is_given) arguments.push_back(option);
    }
    return arguments;
}

/// Where threads wait, it is the time that the summary's shares are of, so that a call has one share on the page.
std::string first_measure(const analysis::Selection& selection, const analysis::Summary& summary) {
    if (selection.is_event(selection.metric())) return table::printable(selection.name_of(selection.metric()));
    constexpr double kMuchSleep = 0.05;
    const bool waits = summary.several_activities || summary.off_cpu_seconds > kMuchSleep * summary.cpu.value;
    return selection.time() == profile::kWallTime || (selection.filters().clock.empty() && waits) ? "elapsed" : "cpu";
}

}  // namespace

Json command_data(const analysis::Selection& selection, const analysis::Summary& summary,
                  const Invocation& invocation) {
    const analysis::Filters& filters = selection.filters();
    // Whoever names a module, or asks for offsets or native frames, wants to look inside libraries.
    const bool looks_inside = invocation.keep_libraries || !filters.module.empty() || filters.offsets || filters.native;
    return {{"profile", table::printable(invocation.profile)},
            {"arguments", fixed_arguments(filters)},
            {"step", table::printable(filters.step)},
            {"ranks", table::printable(filters.ranks)},
            {"threads", table::printable(filters.threads)},
            {"time", table::printable(filters.time_range)},
            {"filtersPlaces", selection.filters_places()},
            {"hasActivities", !filters.activities.empty()},
            {"wallByDefault", selection.profile().run.wall_clock || !filters.activities.empty()},
            {"measure", first_measure(selection, summary)},
            {"frames", filters.own || !looks_inside ? "own" : "all"}};
}

}  // namespace strobo::exports::page

#include "offline/stat/remarks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "offline/table/text.h"
#include "runtime/hosted/machine/text.h"

namespace strobo::stat {

void Remarks::note(const Figures& figures) {
    const auto note_place = [&](const Place& place) {
        impossible_events_.insert(place.impossible_events.begin(), place.impossible_events.end());
    };
    for (const Place& row : figures.rows) note_place(row);
    note_place(figures.total);
}

std::string Remarks::problem(size_t event) const {
    std::string cause = session_.problem(event);
    if (cause.empty() && impossible_events_.contains(event)) cause = fmt::format("{}.", exact::kImpossibleCount);
    return cause;
}

std::string Remarks::text() const {
    const bool some_in_user_mode = session_.user_mode_only() && !session_.channels().empty();
    std::string lines = fmt::format("Source: {}.{}\n", fmt::join(session_.source_names(), ", "),
                                    some_in_user_mode ? " perf_event counted user mode only." : "");
    std::map<std::string, std::vector<std::string>> names_by_problem;
    for (size_t event = 0; event < session_.wanted().size(); event++) {
        const std::string cause = problem(event);
        if (!cause.empty()) names_by_problem[cause].push_back(table::printable(session_.wanted()[event].event.name));
    }
    for (const auto& [cause, names] : names_by_problem) {
        lines += fmt::format("Not counted: {}.\n  {}\n", fmt::join(names, ", "),
                             fmt::join(machine::split(cause, "\n"), "\n  "));
    }
    return lines;
}

void Remarks::add_to(nlohmann::ordered_json& document) const {
    document["sources"] = session_.source_names();
    auto& missing = document["missing"] = nlohmann::ordered_json::object();
    for (size_t event = 0; event < session_.wanted().size(); event++) {
        const std::string cause = problem(event);
        if (!cause.empty()) missing[session_.wanted()[event].event.name] = cause;
    }
}

}  // namespace strobo::stat

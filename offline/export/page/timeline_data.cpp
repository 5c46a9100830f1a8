// What each lane did when. A lane is a string of cells, one for each column. A cell's characters are numbers counted
// from '?'. The first are the running sums of the listed activities' shares, in 25ths, of which the rest is other time
// off the CPU. The last is 1 plus the index of the busiest function, or 0 if nothing was measured.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "offline/export/page/page_data.h"
#include "offline/table/text.h"
#include "runtime/safe/format/schema.h"

namespace strobo::exports::page {
namespace {

using format::Slices;

constexpr size_t kMostTimelineCells = 640'000;
constexpr size_t kMostTimelineBytes = 3'200'000;
constexpr size_t kFewestColumns = 16;
constexpr size_t kColouredFunctions = 7;
constexpr double kShareSteps = 25;

/// Columns of one width, a multiple of every slice's, so that no slice is split by guesswork.
struct TimeAxis {
    uint64_t step = Slices::kNarrowest;  ///< Nanoseconds.
    size_t first = 0, columns = 0;

    [[nodiscard]] size_t column_of(uint16_t slice) const { return Slices::start_of(slice) / step - first; }
};

/// Calls `visit(charge, asleep)` for the lane's time on and off the CPU.
template <class Visit>
void visit_time(const analysis::Selection& selection, const analysis::Owner& lane, const Visit& visit) {
    for (const uint32_t thread : lane.threads) {
        for (const auto& charge : selection.charges(thread, profile::kCpuTime)) visit(charge, false);
        if (selection.profile().threads[thread].helper) continue;
        for (const auto& charge : selection.charges(thread, profile::kOffCpuTime)) visit(charge, true);
    }
}

TimeAxis time_axis(const analysis::Selection& selection, const Lanes& lanes, size_t cell_bytes) {
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (const analysis::Owner& lane : lanes.owners) {
        visit_time(selection, lane, [&](const analysis::Charge& charge, bool) {
            first = std::min<uint32_t>(first, charge.slice);
            last = std::max<uint32_t>(last, charge.slice);
        });
    }
    if (first > last) return {};
    const size_t most_cells = std::min(kMostTimelineCells, kMostTimelineBytes / cell_bytes);
    const size_t most_columns = std::max(most_cells / lanes.owners.size(), kFewestColumns);
    const uint64_t widest =
        std::max(Slices::start_of(last + 1) - Slices::start_of(last), selection.profile().joined_slice_nanoseconds);
    for (uint64_t step = widest;; step += widest) {
        const uint64_t first_column = Slices::start_of(first) / step;
        const uint64_t columns = Slices::start_of(last) / step - first_column + 1;
        if (columns <= most_columns) return {step, first_column, columns};
    }
}

/// Those that the summary shows, but not strobo's own, most of which has no true place on the axis.
std::vector<profile::ActivityId> drawn_activities(const Context& context) {
    std::vector<profile::ActivityId> drawn;
    for (size_t id = 0; id < context.summary.activities.size(); ++id) {
        const analysis::ActivityTime& activity = context.summary.activities[id];
        if (!activity.shown || context.profile.activities[id].role == profile::Activity::Role::overhead) continue;
        if (activity.seconds > 0 || id == profile::kCompute) drawn.push_back(static_cast<profile::ActivityId>(id));
    }
    return drawn;
}

struct TimeCell {
    std::vector<double> activities;  ///< Those that are drawn, and then the other time off the CPU.
    std::array<double, kColouredFunctions + 1> functions{};

    void append_to(std::string& lane) const {
        const auto digit = [&](auto number) { lane += static_cast<char>('?' + number); };
        const double whole = std::accumulate(activities.begin(), activities.end(), 0.0);
        double running = 0;
        for (size_t activity = 0; activity + 1 < activities.size(); ++activity) {
            running += activities.at(activity);
            digit(whole > 0 ? std::lround(kShareSteps * running / whole) : 0);
        }
        digit(whole > 0 ? 1 + (std::ranges::max_element(functions) - functions.begin()) : 0);
    }
};

}  // namespace

Json timeline_data(Context& context, const Lanes& lanes) {
    const analysis::Selection& selection = context.selection;
    const std::vector<profile::ActivityId> drawn = drawn_activities(context);
    Json activities = Json::array();
    for (const profile::ActivityId id : drawn)
        activities.push_back({{"id", id}, {"name", table::printable(context.profile.activities[id].name)}});
    const TimeAxis axis = time_axis(selection, lanes, drawn.size() + 1);
    const std::vector<profile::FunctionId> coloured = context.costliest(selection.time(), kColouredFunctions);
    std::vector<size_t> colour_of(context.profile.functions.size(), coloured.size());
    Json functions = Json::array();
    for (const profile::FunctionId function : coloured) {
        colour_of[function] = functions.size();
        functions.push_back(context.list(function));
    }

    std::vector<std::vector<int64_t>> phases(axis.columns, std::vector<int64_t>(coloured.size() + 1));
    std::vector<std::string> rows;
    for (const analysis::Owner& lane : lanes.owners) {
        std::vector<TimeCell> cells(axis.columns, {std::vector<double>(drawn.size() + 1)});
        visit_time(selection, lane, [&](const analysis::Charge& charge, bool asleep) {
            const size_t column = axis.column_of(charge.slice);
            const auto activity = static_cast<size_t>(std::ranges::find(drawn, charge.activity) - drawn.begin());
            const bool idle = asleep && charge.activity == profile::kCompute;
            const size_t colour = colour_of[selection.function_of(charge.node)];
            if (activity < drawn.size()) cells[column].activities[idle ? drawn.size() : activity] += charge.tally.value;
            cells[column].functions.at(colour) += charge.tally.value;
            if (asleep && selection.time() == profile::kCpuTime) return;
            phases[column][colour] += context.amount_of(charge.tally.value, profile::kCpuTime);
        });
        std::string& row = rows.emplace_back();
        for (const TimeCell& cell : cells) cell.append_to(row);
    }
    const double step = static_cast<double>(axis.step) / 1e9;
    return {{"start", static_cast<double>(axis.first) * step},
            {"step", step},
            {"columns", axis.columns},
            {"activities", activities},
            {"functions", functions},
            {"phases", phases},
            {"cells", rows}};
}

}  // namespace strobo::exports::page

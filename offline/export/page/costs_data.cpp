// Time and events by stack: what the table, the flame graph, the heat map, the timeline and the source add up.

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "offline/analysis/units.h"
#include "offline/export/page/stack_keys.h"
#include "offline/profile/high_water_mark.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

using analysis::Charge;
using profile::MetricId;

constexpr size_t kMostTimeCells = 1'000'000;

Cube cube_of_stacks(StackKeys& keys) {
    return {.rest_of = [&](uint32_t key) { return keys.rest_of(key); },
            .simpler = [&](uint32_t key) { return keys.without_lines(key); }};
}

Json time_cube(Context& context, StackKeys& keys) {
    Cube cube = cube_of_stacks(keys);
    cube.cells_of = [&](const Owner& owner, std::vector<Cell>& cells) {
        for (const uint32_t thread : owner.threads) {
            for (const Charge& charge : context.selection.charges(thread, profile::kCpuTime)) {
                const uint16_t flags = context.selection.is_of_process(charge) ? StackKeys::of_process : 0;
                cells.push_back(context.cell_of(charge, keys.key_of(charge, flags)));
            }
            const bool is_helper = context.profile.threads[thread].helper;
            // Only a thread that is an owner of its own can be asked for.
            if (is_helper && owner.threads.size() > 1) continue;
            const uint16_t flags = StackKeys::off_cpu | (is_helper ? StackKeys::of_helper : 0);
            for (const Charge& charge : context.selection.charges(thread, profile::kOffCpuTime))
                cells.push_back(context.cell_of(charge, keys.key_of(charge, flags)));
        }
    };
    cube.most_cells = context.budget(kMostTimeCells);
    cube.in_seconds = cube.needs_both = true;
    return cube_data(cube, context.axes, context.packer);
}

/// A high-water mark is recorded where it rose. This gives it in every column of its process's life.
std::vector<Charge> high_water_marks(const Context& context, uint32_t id, MetricId metric) {
    const profile::Thread& thread = context.profile.threads[id];
    std::vector<Charge> marks(context.axes.columns(), Charge{});
    for (const profile::Cost& cost : thread.costs) {
        if (cost.metric != metric || cost.slice > context.axes.last_slice()) continue;
        Charge& mark = marks[context.axes.column_of(cost.slice)];
        if (cost.value > mark.tally.value) mark = {analysis::Tally::of(cost.value, 0), cost.node, 0, 0, cost.activity};
    }
    for (uint32_t column = 0; column < marks.size(); ++column) {
        const bool lives = context.axes.edges()[column] < context.profile.processes[thread.process].end;
        if (column > 0 && lives && marks[column - 1].tally.value > marks[column].tally.value)
            marks[column] = marks[column - 1];
        marks[column].slice = context.axes.first_slice_of(column);
    }
    std::erase_if(marks, [](const Charge& mark) { return mark.tally.value <= 0; });
    return marks;
}

/// What filters of places leave out of each of the thread's levels, on the root.
std::vector<Charge> with_filtered_rest(const Context& context, uint32_t thread, MetricId metric) {
    std::vector<Charge> charges = context.selection.levels(thread, metric);
    if (!context.selection.filters_places()) return charges;
    std::map<uint16_t, double> rest;
    for (const profile::Cost& cost : context.profile.threads[thread].costs) {
        const bool is_in_range =
            cost.slice >= context.axes.first_slice_of(0) && cost.slice <= context.axes.last_slice();
        if (cost.metric == metric && is_in_range) rest[cost.slice] += cost.value;
    }
    for (const Charge& charge : charges) rest[charge.slice] -= charge.tally.value;
    for (const auto& [slice, level] : rest)
        charges.push_back({analysis::Tally::of(level, 0), profile::Node::kWholeRoot, slice, 0, profile::kCompute});
    return charges;
}

/// Of each column, a level's cube holds the one moment at which the owner's family had the most.
Json level_cube(Context& context, StackKeys& keys, MetricId metric) {
    using Moment = std::pair<uint32_t, uint16_t>;
    const auto visit_levels = [&](const Owner& owner, const auto& visit) {
        for (const uint32_t thread : owner.threads) {
            for (const Charge& charge : profile::is_resident_memory(context.selection.about(metric))
                                            ? high_water_marks(context, thread, metric)
                                            : with_filtered_rest(context, thread, metric))
                visit(Moment(context.profile.threads[thread].process, charge.slice), charge);
        }
    };
    std::map<uint32_t, std::map<Moment, double>> levels;
    for (const Owner& owner : context.axes.owners())
        visit_levels(owner,
                     [&](Moment moment, const Charge& charge) { levels[owner.family][moment] += charge.tally.value; });

    Cube cube = cube_of_stacks(keys);
    cube.cells_of = [&](const Owner& owner, std::vector<Cell>& cells) {
        std::map<uint32_t, std::pair<double, Moment>> peaks;
        for (const auto& [moment, level] : levels[owner.family]) {
            auto& peak = peaks[context.axes.column_of(moment.second)];
            if (level > peak.first) peak = {level, moment};
        }
        visit_levels(owner, [&](Moment moment, const Charge& charge) {
            const uint16_t flags = charge.node == profile::Node::kWholeRoot ? StackKeys::filtered_out : 0;
            if (peaks[context.axes.column_of(charge.slice)].second == moment)
                cells.push_back(context.cell_of(charge, keys.key_of(charge, flags)));
        });
    };
    cube.is_level = true;
    return context.minor_cube(cube);
}

Json event_cube(Context& context, StackKeys& keys, MetricId metric) {
    const profile::Metric& about = context.selection.about(metric);
    if (about.combine == profile::Combine::peak) return level_cube(context, keys, metric);
    Cube cube = cube_of_stacks(keys);
    cube.cells_of = [&](const Owner& owner, std::vector<Cell>& cells) {
        context.selection.visit_own_charges(owner.threads, metric, [&](const Charge& charge) {
            cells.push_back(context.cell_of(charge, keys.key_of(charge, 0)));
        });
    };
    cube.in_seconds = about.unit == profile::Unit::seconds;
    return context.minor_cube(cube);
}

/// The owners whose places in code have no figure of this event.
std::vector<size_t> unmeasured_owners(const Context& context, MetricId event) {
    std::vector<size_t> unmeasured;
    const bool is_level = context.selection.about(event).combine == profile::Combine::peak;
    for (size_t at = 0; at < context.axes.owners().size() && !is_level; ++at) {
        const auto has_it = [&](uint32_t thread) {
            return !context.selection.is_total_only(event, thread) && context.profile.threads[thread].total(event);
        };
        if (std::ranges::none_of(context.axes.owners()[at].threads, has_it)) unmeasured.push_back(at);
    }
    return unmeasured;
}

Json event_data(Context& context, StackKeys& keys, MetricId event) {
    const analysis::Selection& selection = context.selection;
    const profile::Metric& about = selection.about(event);
    const std::vector<MetricId> in_table = selection.events();
    return {{"name", table::printable(about.name)},
            {"unit", analysis::style_of(about).name},
            {"isLevel", about.combine == profile::Combine::peak},
            {"byDeltas", about.by_deltas},
            {"estimated", selection.estimates_stacks(event)},
            {"isFaults", about.name == profile::kPageFaults},
            {"openTotal", about.on_request},
            {"inTable", std::ranges::find(in_table, event) != in_table.end()},
            {"unmeasured", unmeasured_owners(context, event)},
            {"cube", event_cube(context, keys, event)}};
}

/// Those that have places in code.
std::vector<MetricId> placed_events(const analysis::Selection& selection) {
    std::vector<MetricId> events = selection.profile().events();
    std::erase_if(events, [&](MetricId event) {
        const auto counts = [&](uint32_t id) { return selection.profile().threads[id].total(event).has_value(); };
        return selection.is_total_only(event) || std::ranges::none_of(selection.threads(), counts) ||
               (profile::is_resident_memory(selection.about(event)) && selection.filters_places());
    });
    return events;
}

Json activities_data(const Context& context) {
    Json activities = Json::array();
    for (size_t id = 0; id < context.profile.activities.size(); ++id) {
        const analysis::ActivityTime& time = context.summary.activities[id];
        activities.push_back(
            {{"name", table::printable(time.name)},
             {"waits", profile::waits_on_cpu(context.profile.activities[id])},
             {"works", context.profile.activities[id].role == profile::Activity::Role::work},
             {"share", time.shown && time.seconds > 0 ? time.seconds / context.summary.activity_seconds : 0}});
    }
    return activities;
}

}  // namespace

Json costs_data(Context& context) {
    const std::vector<MetricId> events = placed_events(context.selection);
    std::vector<MetricId> metrics = {profile::kCpuTime, profile::kOffCpuTime};
    metrics.insert(metrics.end(), events.begin(), events.end());
    StackKeys keys(context, metrics);
    Json data = {
        {"activities", activities_data(context)}, {"time", time_cube(context, keys)}, {"events", Json::array()}};
    for (const MetricId event : events) {
        Json one = event_data(context, keys, event);
        if (!one["cube"].is_null() || event == context.selection.metric()) data["events"].push_back(std::move(one));
    }
    data["stacks"] = keys.data();
    data["sourceFiles"] = keys.source_files();
    return data;
}

}  // namespace strobo::exports::page

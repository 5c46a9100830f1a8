// The program's own regions: exact figures from libstrobo, beside the samples that fell in them.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "offline/analysis/labels.h"
#include "offline/analysis/lookup.h"
#include "offline/views/event_columns.h"
#include "offline/views/sheet.h"

namespace strobo::views {
namespace {

struct RegionCosts {
    analysis::Tally self, total;
    bool measured = false;
    uint64_t calls = 0;
    double wall_seconds = 0, cpu_seconds = 0;
    std::map<std::string, double> events;
};

std::vector<RegionCosts> costs_of_regions(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<RegionCosts> costs(std::max<size_t>(profile.regions.size(), 1));
    for (const uint32_t thread : selection.threads()) {
        for (const auto& charge : selection.charges(thread, selection.time()))
            costs[charge.region].self += charge.tally;
    }
    costs[0].total = costs[0].self;
    const std::set<uint32_t> selected(selection.threads().begin(), selection.threads().end());
    for (size_t id = 1; id < profile.regions.size(); ++id) {
        RegionCosts& region = costs[id];
        for (const uint16_t outer : analysis::region_ancestry(profile, static_cast<uint16_t>(id)))
            costs[outer].total += region.self;
        for (const profile::RegionTotals& totals : profile.regions[id].totals) {
            if (!selected.contains(totals.thread)) continue;
            region.measured = true;
            region.calls += totals.calls;
            region.wall_seconds += totals.wall_seconds;
            region.cpu_seconds += totals.cpu_seconds;
            for (const auto& [name, count] : totals.events) region.events[name] += count;
        }
    }
    // libstrobo reads only counters. Other events' costs say which region they fell in.
    for (const profile::MetricId event : analysis::events_with_stacks(selection)) {
        std::vector<double> self(costs.size());
        for (const uint32_t thread : selection.threads()) {
            for (const auto& charge : selection.charges(thread, event)) self[charge.region] += charge.tally.value;
        }
        const std::string& name = selection.name_of(event);
        costs[0].events[name] = self[0];
        for (size_t id = 1; id < costs.size(); ++id) {
            for (const uint16_t outer : analysis::region_ancestry(profile, static_cast<uint16_t>(id)))
                costs[outer].events[name] += self[id];
        }
    }
    return costs;
}

/// Each region before those inside it, the costliest first, and the time outside all regions last.
std::vector<uint32_t> nested_order(const analysis::Selection& selection, const std::vector<RegionCosts>& costs) {
    const profile::Profile& profile = selection.profile();
    const std::string& filter = selection.filters().region;
    const std::vector<bool> wanted =
        filter.empty() ? std::vector(costs.size(), true) : analysis::regions_named(profile, filter);
    std::map<std::vector<std::pair<double, uint16_t>>, uint32_t> by_path;
    for (uint32_t id = 1; id < costs.size(); ++id) {
        if (!wanted[id] || (!costs[id].measured && costs[id].total.empty())) continue;
        std::vector<std::pair<double, uint16_t>> path;
        for (const uint16_t outer : analysis::region_ancestry(profile, static_cast<uint16_t>(id))) {
            path.emplace(path.begin(), -costs[outer].total.value, outer);
        }
        by_path[path] = id;
    }
    std::vector<uint32_t> order;
    order.reserve(by_path.size() + 1);
    for (const auto& [path, id] : by_path) order.push_back(id);
    if (!costs[0].self.empty()) order.push_back(0);
    return order;
}

void add_region_events(Sheet& sheet, const Subject& subject, const std::vector<RegionCosts>& costs) {
    const auto count = [&](uint32_t id, const std::string& name) {
        const auto found = costs[id].events.find(name);
        return found == costs[id].events.end() ? std::nullopt : std::optional(found->second);
    };
    // A region counts what the program asked libstrobo for, which may be more than the run sampled.
    std::set<std::string> others;
    for (const RegionCosts& region : costs) {
        for (const auto& [name, value] : region.events) others.insert(name);
    }
    for (const std::string& name : event_names(subject.selection.profile())) others.erase(name);
    for (const std::string& name : others) {
        sheet.add({name, name, table::Unit::short_count, "events", Dispensable::busy_event},
                  [&](uint32_t id) { return table::or_missing(count(id, name)); });
    }
    add_counts(sheet, [&](uint32_t id, profile::MetricId metric) -> metrics::Operand {
        if (subject.selection.is_event(metric)) return {count(id, subject.selection.name_of(metric))};
        return {metric == profile::kCpuTime ? costs[id].cpu_seconds : costs[id].wall_seconds};
    });
}

}  // namespace

View region_view(const Subject& subject) {
    using table::Cell;
    using table::Unit;
    const analysis::Selection& selection = subject.selection;
    const profile::Profile& profile = selection.profile();
    const std::vector<RegionCosts> costs = costs_of_regions(selection);
    const analysis::Tally whole = selection.unfiltered(selection.time());
    const auto name = [&](uint32_t id) { return id == 0 ? "[no region]" : profile.regions[id].name; };
    const auto depth = [&](uint32_t id) {
        return std::max<size_t>(analysis::region_ancestry(profile, static_cast<uint16_t>(id)).size(), 1) - 1;
    };
    const auto exact = [&](uint32_t id, const Cell& cell) { return costs[id].measured ? cell : Cell{}; };

    Sheet sheet(subject, nested_order(selection, costs));
    sheet.add({"name"}, name);
    sheet.add({"path"}, [&](uint32_t id) {
        return id == 0 ? Cell{} : analysis::region_path(profile, static_cast<uint16_t>(id));
    });
    sheet.add({"depth"}, [&](uint32_t id) { return static_cast<int64_t>(depth(id)); });
    sheet.add({"", "region"}, [&](uint32_t id) { return std::string(2 * depth(id), ' ') + name(id); });
    sheet.add({"calls", "calls", Unit::count},
              [&](uint32_t id) { return exact(id, static_cast<int64_t>(costs[id].calls)); });
    sheet.add({"wall_seconds", "wall s", Unit::seconds},
              [&](uint32_t id) { return exact(id, costs[id].wall_seconds); });
    sheet.add({"cpu_seconds", "CPU s", Unit::seconds}, [&](uint32_t id) { return exact(id, costs[id].cpu_seconds); });
    add_region_events(sheet, subject, costs);
    sheet.add({"samples"}, [&](uint32_t id) { return std::lround(costs[id].self.samples); });
    sheet.add({"self_seconds"}, [&](uint32_t id) { return costs[id].self.value; });
    sheet.add({.key = "self_interval", .interval = true},
              [&](uint32_t id) { return analysis::interval_of(costs[id].self, whole); });
    sheet.add({"total_seconds"}, [&](uint32_t id) { return costs[id].total.value; });
    sheet.add({.key = "share",
               .heading = "self",
               .unit = Unit::share,
               .note = share_note(subject.selection, subject.selection.time())},
              [&](uint32_t id) { return share_cell(costs[id].self.value, subject.summary.time.value); });
    sheet.add({"total_share", "total", Unit::share},
              [&](uint32_t id) { return share_cell(costs[id].total.value, subject.summary.time.value); });
    sheet.add_footnote(costs.size() == 1
                           ? "The program marked no regions: strobo_region_begin() and strobo_region_end() do that."
                           : "Calls, seconds and counts are exact, and include inner regions. Shares are sampled.");
    const analysis::Filters& filters = selection.filters();
    if (!(filters.function + filters.module + filters.activities + filters.time_range).empty()) {
        sheet.add_footnote("Filters by function, module, activity and time apply to the shares alone.");
    }
    return std::move(sheet).finish();
}

}  // namespace strobo::views

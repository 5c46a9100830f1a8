#include "runtime/libstrobo/process_regions.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "runtime/hosted/machine/text.h"
#include "runtime/libstrobo/failure.h"
#include "runtime/safe/settings/settings.h"

namespace strobo::regions {
namespace {

std::vector<exact::Wanted> resolve_for_regions(std::string_view list) {
    std::vector<exact::Wanted> all = resolve_wanted(list, exact::Subject::region, events::Catalog());
    for (exact::Wanted& wanted : all) {
        const bool energy = wanted.event.unit == "Joules";
        if (!energy && wanted.event.unit != "MiB") continue;
        for (events::Term& term : wanted.event.terms) term.weight *= energy ? 1e6 : 1 << 20;
        wanted.event.unit = energy ? kMicrojoules : "bytes";
    }
    return all;
}

bool inside_namesake(const Region& region) {
    for (const Region* outer = region.parent; outer != nullptr; outer = outer->parent) {
        if (outer->name == region.name) return true;
    }
    return false;
}

}  // namespace

const std::vector<exact::Wanted>& ProcessRegions::wanted() {
    if (!wanted_.empty() || chosen_by_user_ || chosen_by_program_) return wanted_;
    settings::Settings settings;
    settings::read_settings(environ, settings);
    try {
        if (!settings.events.empty()) wanted_ = resolve_for_regions(settings.events);
        chosen_by_user_ = !settings.events.empty();
    } catch (const events::EventError& error) {
        setup_problem_ = std::string("STROBO_EVENTS was left aside: ") + error.what();
    }
    if (!chosen_by_user_) wanted_ = resolve_for_regions("default");
    return wanted_;
}

void ProcessRegions::choose_events(const char* list) {
    if (begun_) throw Failure(STROBO_ERROR_IN_USE, "call strobo_set_events before the first region begins");
    wanted();
    if (chosen_by_user_) return;
    std::vector<exact::Wanted> chosen = resolve_for_regions(list);
    Problems problems;
    for (const auto& [event, unresolved, set] : chosen) {
        problems.push_back(unresolved);
        if (!unresolved && event.usage == perf::Usage::none) problems.back() = exact::PerfChannels().add(0, event, {});
    }
    require_counted(chosen, problems);
    wanted_ = std::move(chosen);
    chosen_by_program_ = true;
    node_.reset();
}

const NodeCounters& ProcessRegions::node_counters() {
    if (!node_) node_ = std::make_unique<NodeCounters>(wanted());
    return *node_;
}

void ProcessRegions::require_node_counters() {
    const NodeCounters& node = node_counters();
    if (node.perf.size() > 0 || node.problems.empty()) return;
    // The last of the default events needs no PMU, so its problem is the one to mend first.
    const events::EventError& problem = *node.problems.back();
    throw events::EventError(problem.kind(), std::string("can't count whole CPUs: perf_event: ") + problem.what());
}

ThreadRegions& ProcessRegions::add_thread() {
    ThreadRegions& thread = threads_.emplace_back(wanted(), hooks_);
    begun_ = true;
    thread_problems_.resize(wanted_.size());
    for (size_t event = 0; event < wanted_.size(); event++) {
        if (!thread_problems_[event]) thread_problems_[event] = thread.problems()[event];
    }
    return thread;
}

void ProcessRegions::end_thread(ThreadRegions& thread) {
    thread.store();
    std::vector<Totals> totals(regions_.size());
    thread.add_totals(totals);
    for (Region& region : regions_) region.of_ended_threads.add(totals[region.index]);
    threads_.remove_if([&](const ThreadRegions& each) { return &each == &thread; });
}

Frame& ProcessRegions::add_frame(ThreadRegions& thread, const char* name, strobo_scope scope) {
    const Region* parent = thread.innermost();
    const NodeCounters* node = scope == STROBO_SCOPE_THREAD ? nullptr : &node_counters();
    if (const auto known = by_place_.find({parent, scope, name}); known != by_place_.end()) {
        return thread.add(*known->second, node);
    }
    if (regions_.size() == kMostRegions) {
        throw Failure(STROBO_ERROR_LIMIT, "a process can have 10,000 regions; keep loop counters out of their names");
    }
    Region& region = regions_.emplace_back(Region{name, parent, scope, regions_.size()});
    if (hooks_ != nullptr)
        region.collector_id = hooks_->define_region(parent != nullptr ? parent->collector_id : 0, name);
    by_place_[{parent, scope, name}] = &region;
    return thread.add(region, node);
}

void ProcessRegions::restart_after_fork(ThreadRegions* survivor) {
    for (ThreadRegions& thread : threads_) thread.forget_pages();
    threads_.remove_if([&](const ThreadRegions& each) { return &each != survivor; });
    for (Region& region : regions_) region.of_ended_threads = {};
    unmatched_ends_ = 0;
    if (survivor != nullptr) survivor->restart_after_fork();
}

std::vector<Totals> ProcessRegions::totals_by_region() {
    std::vector<Totals> totals;
    totals.reserve(regions_.size());
    for (const Region& region : regions_) totals.push_back(region.of_ended_threads);
    for (ThreadRegions& thread : threads_) thread.add_totals(totals);
    return totals;
}

void ProcessRegions::require_region(const char* name) const {
    if (std::ranges::find(regions_, name, &Region::name) != regions_.end()) return;
    throw Failure(STROBO_ERROR_UNKNOWN_REGION, std::string("no region named '") + name + "' has begun");
}

Totals ProcessRegions::totals_of(const char* name) {
    require_region(name);
    const std::vector<Totals> by_region = totals_by_region();
    Totals sum;
    int64_t inner_calls = 0;
    for (const Region& region : regions_) {
        if (region.name != name) continue;
        // The outer call's time and counts already hold those of a recursive one.
        if (inside_namesake(region)) {
            inner_calls += by_region[region.index].calls;
        } else {
            sum.add(by_region[region.index]);
        }
    }
    if (sum.calls > 0) {
        sum.calls += inner_calls;
        return sum;
    }
    const strobo_scope scope = std::ranges::find(regions_, name, &Region::name)->scope;
    for (size_t event = 0; event < wanted_.size(); event++) {
        sum.events.push_back(problem_of(event, scope).empty() ? std::optional(0.0) : std::nullopt);
    }
    return sum;
}

std::string ProcessRegions::problem_of(size_t event, strobo_scope scope) const {
    const std::optional<events::EventError>& problem =
        (scope == STROBO_SCOPE_THREAD ? thread_problems_ : node_->problems)[event];
    if (problem) return problem->what();
    return scope == STROBO_SCOPE_CORE && is_uncore(wanted_[event]) ? "it counts a socket, not a core" : "";
}

int64_t ProcessRegions::count_of(const char* name, const char* event) {
    const Totals totals = totals_of(name);
    std::string names;
    for (size_t index = 0; index < wanted_.size(); index++) {
        const std::string& known = wanted_[index].event.name;
        names += (index == 0 ? "" : ", ") + known;
        if (machine::lower_case(known) != machine::lower_case(machine::trimmed(event))) continue;
        if (totals.events[index]) return std::llround(*totals.events[index]);
        std::string problem = problem_of(index, std::ranges::find(regions_, name, &Region::name)->scope);
        if (totals.impossible_events.contains(index)) problem = exact::kImpossibleCount;
        if (problem.empty()) problem = "it never had a counter, or its descriptor was closed";
        throw Failure(STROBO_ERROR_NOT_COUNTED, "'" + known + "' was not counted: " + problem);
    }
    throw Failure(STROBO_ERROR_UNKNOWN_EVENT, std::string("'") + event + "' is not among the events, which are " +
                                                  (names.empty() ? "none" : names) +
                                                  (setup_problem_.empty() ? "" : ". " + setup_problem_));
}

void ProcessRegions::reset(const char* name) {
    if (name != nullptr) require_region(name);
    for (Region& region : regions_) {
        if (name == nullptr || region.name == name) region.of_ended_threads = {};
    }
    for (ThreadRegions& thread : threads_) thread.reset(name);
}

void ProcessRegions::add_note(const char* text) {
    if (notes_.size() == kMostNotes) throw Failure(STROBO_ERROR_LIMIT, "a process can have 10,000 notes");
    notes_.emplace_back(text);
    if (hooks_ != nullptr) hooks_->add_note(text);
}

void ProcessRegions::store_all() {
    for (ThreadRegions& thread : threads_) thread.store();
}

Results ProcessRegions::results() {
    Results results{.notes = notes_, .rank = settings::read_placement(environ).rank};
    for (const exact::Wanted& each : wanted()) results.events.push_back({each.event.name, each.event.unit});
    if (!setup_problem_.empty()) results.warnings.push_back(setup_problem_);
    if (unmatched_ends_ > 0) {
        results.warnings.push_back(
            "Calls of strobo_region_end that matched no begin: " + std::to_string(unmatched_ends_) + ".");
    }
    const std::vector<Totals> totals = totals_by_region();
    std::map<const Region*, std::vector<const Region*>> inside;
    for (const Region& region : regions_) inside[region.parent].push_back(&region);
    std::vector<std::pair<const Region*, size_t>> pending{{nullptr, 0}};
    while (!pending.empty()) {
        const auto [region, depth] = pending.back();
        pending.pop_back();
        const auto& inner = inside[region];
        for (auto each = inner.rbegin(); each != inner.rend(); ++each) pending.emplace_back(*each, depth + 1);
        if (region == nullptr) continue;
        Results::Row& row = results.rows.emplace_back(Results::Row{region, depth - 1, totals[region->index]});
        row.totals.events.resize(wanted_.size());
        for (size_t event = 0; event < wanted_.size(); event++) {
            if (results.events[event].problem.empty()) results.events[event].problem = problem_of(event, region->scope);
            if (row.totals.impossible_events.contains(event)) results.events[event].problem = exact::kImpossibleCount;
        }
    }
    return results;
}

}  // namespace strobo::regions

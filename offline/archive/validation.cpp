#include "offline/archive/validation.h"

#include <cmath>
#include <initializer_list>

#include "offline/archive/machine_code_validation.h"
#include "offline/records/records.h"

namespace strobo::archive {
namespace {

using namespace profile;

void require(bool condition, const char* what) {
    if (!condition) throw records::Damage(std::string(what) + " is out of range");
}

/// False for a NaN too.
void require_amounts(std::initializer_list<double> amounts) {
    for (const double amount : amounts) require(amount >= 0 && amount < 1e40, "a figure");
}

template <typename Kind, typename Table>
bool is_in(const Table& table, Kind kind) {
    return static_cast<size_t>(kind) < table.size();
}

void validate_metrics(const Profile& profile) {
    const std::vector<Metric> clocks = clock_metrics();
    require(profile.metrics.size() >= clocks.size() && profile.metrics.size() <= clocks.size() + kMaxEvents,
            "the number of metrics");
    for (size_t id = 0; id < profile.metrics.size(); ++id) {
        const Metric& metric = profile.metrics[id];
        require(metric.unit <= Unit::bytes && metric.combine <= Combine::peak &&
                    metric.source <= Metric::Source::stacks && metric.is_clock() == (id < clocks.size()),
                "a metric");
        require(!metric.is_clock() ||
                    (metric.name == clocks[id].name && metric.unit == Unit::seconds && metric.combine == Combine::sum),
                "a clock");
        require_amounts({metric.counted_share});
    }
}

void validate_activities(const Profile& profile) {
    require(profile.activities.size() > kCollectorActivity && profile.activities.size() <= UINT8_MAX + 1,
            "the number of activities");
    for (const Activity& activity : profile.activities)
        require(activity.role <= Activity::Role::queuing, "an activity");
}

void validate_tree(const Profile& profile) {
    const auto is_file = [&](std::optional<FileId> file) { return !file || *file < profile.files.size(); };
    for (const Module& module : profile.modules) require(is_in(kCodeKindNames, module.kind), "a module");
    for (const Function& function : profile.functions) {
        require(function.module < profile.modules.size() && is_file(function.file) &&
                    is_in(kCodeKindNames, function.kind) && is_in(kMarkers, function.marker),
                "a function");
    }
    for (const Frame& frame : profile.frames) {
        require(frame.function < profile.functions.size() && is_file(frame.file) && is_in(kFrameKinds, frame.kind),
                "a frame");
    }
    require(profile.nodes.size() >= Node::kFirst, "the call tree");
    // Each recorded frame can have several inlined ones.
    constexpr size_t kDeepest = 4 * records::kMaxStackFrames;
    std::vector<uint16_t> depths;
    for (const Node& node : profile.nodes) {
        const size_t id = depths.size();
        const bool is_root = id < Node::kFirst;
        require(node.frame < profile.frames.size() && (is_root ? node.parent == id : node.parent < id), "a node");
        require(node.parent >= Node::kFirst || !profile.frames[node.frame].inlined(), "an inlined frame");
        depths.push_back(is_root ? 0 : depths[node.parent] + 1);
        if (depths.back() > kDeepest) throw records::Damage("a stack is above the limit of 16,384 frames");
    }
}

void validate_regions(const Profile& profile) {
    require(!profile.regions.empty() && profile.regions.size() <= UINT16_MAX + 1, "the number of regions");
    for (size_t id = 0; id < profile.regions.size(); ++id) {
        require(profile.regions[id].parent < std::max<size_t>(id, 1), "a region");
        for (const RegionTotals& totals : profile.regions[id].totals) {
            require(totals.thread < profile.threads.size(), "a region's thread");
            require_amounts({totals.wall_seconds, totals.cpu_seconds});
            for (const auto& [name, count] : totals.events) require_amounts({std::abs(count)});
        }
    }
}

void validate_labels(const Profile& profile) {
    require(!profile.labels.empty() && profile.labels.size() <= UINT16_MAX + 1, "the number of labels");
    for (const Label& label : profile.labels)
        require(label.kind <= Label::Kind::by_next_sample && label.number <= format::Label::kMaxNumber, "a label");
}

void validate_steps(const Profile& profile) {
    const std::vector<Step>& steps = profile.run.steps;
    for (const Step& step : steps) require_amounts({step.start, step.end, step.end - step.start});
    for (const Process& process : profile.processes) {
        require(process.step ? process.rank && *process.step < steps.size() : !process.rank || steps.empty(),
                "a process's step");
    }
}

void validate_thread(const Thread& thread, const Profile& profile) {
    require(thread.process < profile.processes.size() && thread.totals.size() == profile.metrics.size(), "a thread");
    require_amounts({thread.start, thread.end, thread.cpu_seconds, thread.startup_seconds, thread.paused_seconds,
                     thread.overhead_seconds, thread.calibrated_overhead_seconds, thread.collector_seconds});
    require_amounts({thread.doubtful_seconds, thread.queued_seconds, thread.unplaced_queue_seconds.value_or(0)});
    require_amounts({thread.tick.period, thread.tick.kernel_seconds});
    if (const auto& last = thread.last_place) {
        require(
            last->state <= LastPlace::State::parked && last->node >= Node::kFirst && last->node < profile.nodes.size(),
            "a thread's last place");
        require_amounts({last->since});
    }
    for (const auto total : thread.totals) require_amounts({total.value_or(0)});
    validate_costs(thread.costs, bounds_of(profile));
}

}  // namespace

CostBounds bounds_of(const Profile& profile) {
    return {profile.nodes.size(), profile.regions.size(), profile.metrics.size(), profile.activities.size(),
            profile.labels.size()};
}

void validate_costs(const std::vector<Cost>& costs, const CostBounds& bounds) {
    for (const Cost& cost : costs) {
        require(cost.node >= Node::kFirst && cost.node < bounds.nodes && cost.slice <= format::Slices::kLast &&
                    cost.region < bounds.regions && cost.metric < bounds.metrics && cost.metric != kWallTime &&
                    cost.activity < bounds.activities && cost.label < bounds.labels,
                "a cost");
        require_amounts({cost.value, cost.weight_variance});
    }
}

void validate(const Profile& profile) {
    require(!profile.processes.empty(), "the number of processes");
    validate_metrics(profile);
    validate_activities(profile);
    require_amounts({profile.run.seconds});
    for (const Host& host : profile.run.hosts)
        require_amounts({host.cpu_quota.value_or(0), host.memory_bytes.value_or(0), host.memory_limit.value_or(0)});

    for (const Process& process : profile.processes) {
        require(process.ending <= Process::Ending::sampling_stopped, "a process");
        require_amounts({process.start, process.end, process.cpu_seconds.value_or(0), process.lost_seconds});
    }
    validate_steps(profile);
    validate_tree(profile);
    require(!profile.machine_code || is_consistent(*profile.machine_code), "the machine code");
    validate_regions(profile);
    validate_labels(profile);
    for (const Thread& thread : profile.threads) validate_thread(thread, profile);
}

}  // namespace strobo::archive

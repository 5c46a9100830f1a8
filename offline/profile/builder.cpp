#include "offline/profile/builder.h"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "offline/profile/machine_code.h"

namespace strobo::profile {
namespace {

auto key_of(const Module& module) { return std::tuple(module.name, module.path, module.build_id); }
auto key_of(const SourceFile& file) { return file.path; }
auto key_of(const Function& function) {
    return std::tuple(function.module, function.name, function.interpreted ? function.line : 0);
}
auto key_of(const Frame& frame) {
    return std::tuple(frame.function, frame.file, frame.line, frame.kind, frame.address);
}
auto key_of(const Node& node) { return uint64_t{node.parent} << 32 | node.frame; }
auto key_of(const Region& region) { return std::pair(region.parent, region.name); }
auto key_of(const Label& label) { return std::tuple(label.kind, label.number, label.name); }

template <typename Index, typename Item>
auto intern(Index& index, std::vector<Item>& items, const Item& item) {
    const auto [place, added] = index.try_emplace(key_of(item), items.size());
    if (added) items.push_back(item);
    return place->second;
}

template <typename Index, typename Item>
void index_all(Index& index, const std::vector<Item>& items, size_t first = 0) {
    for (size_t i = first; i < items.size(); ++i) index.try_emplace(key_of(items[i]), i);
}

}  // namespace

Builder::Builder(Profile& profile) : profile_(profile) {
    if (profile.nodes.empty()) {
        profile.nodes = {{Node::kWholeRoot, marker(Marker::unattributed)},
                         {Node::kCutRoot, marker(Marker::unknown_callers)},
                         {Node::kStacklessRoot, marker(Marker::no_stack)}};
        profile.regions.resize(1);
    }
    index_all(modules_, profile.modules);
    index_all(files_, profile.files);
    index_all(functions_, profile.functions);
    index_all(frames_, profile.frames);
    index_all(nodes_, profile.nodes, Node::kFirst);
    index_all(regions_, profile.regions, 1);
    index_all(labels_, profile.labels);
}

ModuleId Builder::module(const Module& module) { return intern(modules_, profile_.modules, module); }
FileId Builder::file(const std::string& path) { return intern(files_, profile_.files, {path}); }
FunctionId Builder::function(const Function& function) { return intern(functions_, profile_.functions, function); }
NodeId Builder::node(NodeId parent, FrameId frame) { return intern(nodes_, profile_.nodes, {parent, frame}); }

FrameId Builder::frame(Frame frame) {
    if (!profile_.has_addresses) frame.address = 0;
    return intern(frames_, profile_.frames, frame);
}

FrameId Builder::marker(Marker marker, const std::string& name) {
    const MarkerTraits& traits = traits_of(marker);
    const bool in_library = *traits.module != '\0';
    const ModuleId owner =
        module(in_library ? Module{.name = traits.module, .system = true, .kind = traits.kind} : Module{});
    const FunctionId id =
        function({.name = name.empty() ? traits.name : name, .module = owner, .kind = traits.kind, .marker = marker});
    return frame({.function = id, .kind = FrameKind::marker});
}

MetricId Builder::metric(const Metric& metric) {
    auto& metrics = profile_.metrics;
    // An event may have a clock's name.
    const auto known = std::ranges::find_if(
        metrics, [&](const Metric& other) { return other.name == metric.name && other.source == metric.source; });
    if (known != metrics.end()) return static_cast<MetricId>(known - metrics.begin());
    if (profile_.events().size() == kMaxEvents)
        throw std::runtime_error("the run is above the limit of 128 different events.");
    metrics.push_back(metric);
    return static_cast<MetricId>(metrics.size() - 1);
}

ActivityId Builder::activity(const Activity& activity) {
    auto& activities = profile_.activities;
    const size_t id = std::ranges::find(activities, activity.name, &Activity::name) - activities.begin();
    if (id > std::numeric_limits<ActivityId>::max())
        throw std::runtime_error("the run is above the limit of 256 different activities.");
    if (id == activities.size()) activities.push_back(activity);
    return static_cast<ActivityId>(id);
}

uint16_t Builder::region(uint16_t parent, const std::string& name) {
    if (profile_.regions.size() > std::numeric_limits<uint16_t>::max() && !regions_.contains({parent, name})) {
        throw std::runtime_error("the run is above the limit of 65,535 different regions.");
    }
    return intern(regions_, profile_.regions, {name, parent});
}

LabelId Builder::label(Label label) {
    // The rest of the ids are enough for all the labels that are numbers.
    constexpr size_t kMostFiles = 40'000, kMostFolders = 48'000;
    const auto is_new_past = [&](size_t limit) {
        return label.kind == Label::Kind::file && profile_.labels.size() >= limit && !labels_.contains(key_of(label));
    };
    if (is_new_past(kMostFiles)) label.name = label.name.substr(0, label.name.rfind('/') + 1) + "*";
    if (is_new_past(kMostFolders)) label.name = "*";
    return intern(labels_, profile_.labels, label);
}

std::vector<NodeId> Builder::append_tree(Profile& other) {
    std::vector<ModuleId> modules;
    for (const Module& item : other.modules) modules.push_back(module(item));
    std::vector<FileId> files;
    for (SourceFile& item : other.files) {
        const bool added = !files_.contains(item.path);
        files.push_back(file(item.path));
        // Text that is out of date for one binary is not shown for any.
        if (added || !item.text) profile_.files[files.back()] = std::move(item);
    }
    const auto file_of = [&](std::optional<FileId> id) { return id ? std::optional(files[*id]) : std::nullopt; };
    std::vector<FunctionId> functions;
    for (Function& item : other.functions) {
        item.module = modules[item.module];
        item.file = file_of(item.file);
        functions.push_back(function(item));
    }
    std::vector<FrameId> frames;
    for (Frame& item : other.frames) {
        item.function = functions[item.function];
        item.file = file_of(item.file);
        frames.push_back(frame(item));
    }
    std::vector<NodeId> nodes{Node::kWholeRoot, Node::kCutRoot, Node::kStacklessRoot};
    for (size_t i = Node::kFirst; i < other.nodes.size(); ++i) {
        nodes.push_back(node(nodes[other.nodes[i].parent], frames[other.nodes[i].frame]));
    }
    return nodes;
}

void Renumbering::apply(std::vector<Cost>& costs) const {
    if (nodes.empty()) return;
    for (Cost& cost : costs) {
        cost.node = nodes[cost.node];
        cost.metric = metrics[cost.metric];
        cost.activity = activities[cost.activity];
        cost.region = regions[cost.region];
        cost.label = labels[cost.label];
    }
}

Renumbering Builder::append(Profile&& other) {
    if (other.nodes.empty()) return {};
    Renumbering ids{.nodes = append_tree(other), .regions = {0}};
    auto& [nodes, metrics, activities, regions, labels] = ids;
    profile_.machine_code = joined(profile_.machine_code, other.machine_code);
    for (Label& item : other.labels) labels.push_back(label(std::move(item)));
    for (const Metric& item : other.metrics) {
        metrics.push_back(metric(item));
        profile_.metrics[metrics.back()].by_deltas |= item.by_deltas;
    }
    for (const Activity& item : other.activities) activities.push_back(activity(item));
    for (size_t i = 1; i < other.regions.size(); ++i) {
        const auto id = region(regions[other.regions[i].parent], other.regions[i].name);
        regions.push_back(id);
        for (RegionTotals& totals : other.regions[i].totals) {
            totals.thread += profile_.threads.size();
            profile_.regions[id].totals.push_back(std::move(totals));
        }
    }
    for (Thread& thread : other.threads) {
        thread.process += profile_.processes.size();
        std::vector<std::optional<double>> totals(profile_.metrics.size());
        for (size_t i = 0; i < thread.totals.size(); ++i) totals[metrics[i]] = thread.totals[i];
        thread.totals = std::move(totals);
        ids.apply(thread.costs);
        if (thread.last_place) thread.last_place->node = nodes[thread.last_place->node];
        profile_.threads.push_back(std::move(thread));
    }
    std::ranges::move(other.processes, std::back_inserter(profile_.processes));
    return ids;
}

void compact(std::vector<Cost>& costs) {
    const auto key = [](const Cost& cost) {
        return std::pair(uint64_t{cost.metric} << 48 | uint64_t{cost.slice} << 32 | cost.node,
                         uint64_t{cost.label} << 32 | uint32_t{cost.region} << 9 | uint32_t{cost.activity} << 1 |
                             (cost.samples > 0));
    };
    // Stable, so that the sums' rounding does not depend on the ids.
    if (!std::ranges::is_sorted(costs, {}, key)) std::ranges::stable_sort(costs, {}, key);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < costs.size(); first = end) {
        Cost sum = costs[first];
        double squares = sum.squares();
        for (end = first + 1; end < costs.size() && key(costs[end]) == key(sum); ++end) {
            if (costs[end].samples > UINT32_MAX - sum.samples) break;
            sum.samples += costs[end].samples;
            sum.value += costs[end].value;
            squares += costs[end].squares();
        }
        if (end > first + 1) sum.set_squares(squares);
        costs[kept++] = sum;
    }
    costs.resize(kept);
    costs.shrink_to_fit();
}

Renumbering drop_addresses(Profile& profile) {
    if (!profile.has_addresses) return {};
    // These can be large, and stay where they are.
    auto threads = std::exchange(profile.threads, {});
    Profile merged{.run = std::move(profile.run), .processes = std::exchange(profile.processes, {})};
    Renumbering ids = Builder(merged).append(std::move(profile));
    for (Thread& thread : threads) {
        std::vector<std::optional<double>> totals(merged.metrics.size());
        for (size_t i = 0; i < thread.totals.size(); ++i) totals[ids.metrics[i]] = thread.totals[i];
        thread.totals = std::move(totals);
        ids.apply(thread.costs);
        if (thread.last_place) thread.last_place->node = ids.nodes[thread.last_place->node];
        compact(thread.costs);
    }
    merged.threads = std::move(threads);
    profile = std::move(merged);
    return ids;
}

std::vector<NodeId> first_nodes_alike(const Profile& profile) {
    std::map<decltype(key_of(Frame{})), FrameId> first_frames;
    std::vector<FrameId> frames;
    for (Frame frame : profile.frames) {
        frame.address = 0;
        frames.push_back(first_frames.try_emplace(key_of(frame), frames.size()).first->second);
    }
    std::unordered_map<uint64_t, NodeId> first_nodes;
    std::vector<NodeId> nodes{Node::kWholeRoot, Node::kCutRoot, Node::kStacklessRoot};
    for (size_t id = Node::kFirst; id < profile.nodes.size(); ++id) {
        const Node alike{nodes[profile.nodes[id].parent], frames[profile.nodes[id].frame]};
        nodes.push_back(first_nodes.try_emplace(key_of(alike), id).first->second);
    }
    return nodes;
}

}  // namespace strobo::profile

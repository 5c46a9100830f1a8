#include "offline/profile/builder.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace strobo::profile {
namespace {

auto key_of(const Module& module) { return std::tuple(module.name, module.path, module.build_id); }
auto key_of(const SourceFile& file) { return file.path; }
auto key_of(const Function& function) { return std::pair(function.module, function.name); }
auto key_of(const Location& place) { return std::tuple(place.function, place.file, place.line, place.inlined); }
auto key_of(const Node& node) { return uint64_t{node.parent} << 32 | node.location; }
auto key_of(const Region& region) { return std::pair(region.parent, region.name); }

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
        profile.nodes = {{Node::kWholeRoot}, {Node::kCutRoot}, {Node::kStacklessRoot}};
        profile.regions.resize(1);
        // What the roots' locations refer to.
        location({function({kUnattributed, module({})})});
    }
    index_all(modules_, profile.modules);
    index_all(files_, profile.files);
    index_all(functions_, profile.functions);
    index_all(locations_, profile.locations);
    index_all(nodes_, profile.nodes, Node::kFirst);
    index_all(regions_, profile.regions, 1);
}

ModuleId Builder::module(const Module& module) { return intern(modules_, profile_.modules, module); }
FileId Builder::file(const std::string& path) { return intern(files_, profile_.files, {path}); }
FunctionId Builder::function(const Function& function) { return intern(functions_, profile_.functions, function); }
LocationId Builder::location(const Location& location) { return intern(locations_, profile_.locations, location); }
NodeId Builder::node(NodeId parent, LocationId location) { return intern(nodes_, profile_.nodes, {parent, location}); }

NodeId Builder::special_node(NodeId parent, const std::string& name, const Module& owner) {
    return node(parent, location({function({name, module(owner)})}));
}

Metric Builder::event(const std::string& name) {
    auto& events = profile_.events;
    const size_t number = std::ranges::find(events, name, &Event::name) - events.begin();
    if (number == kMaxEvents) throw std::runtime_error("the run is above the limit of 128 different events.");
    if (number == events.size()) events.push_back({name});
    return kFirstEvent + number;
}

uint16_t Builder::region(uint16_t parent, const std::string& name) {
    if (profile_.regions.size() > std::numeric_limits<uint16_t>::max() && !regions_.contains({parent, name})) {
        throw std::runtime_error("the run is above the limit of 65,535 different regions.");
    }
    return intern(regions_, profile_.regions, {name, parent});
}

std::vector<NodeId> Builder::append_tree(Profile& other) {
    std::vector<ModuleId> modules;
    for (const Module& item : other.modules) modules.push_back(module(item));
    std::vector<FileId> files;
    for (SourceFile& item : other.files) {
        const bool added = !files_.contains(item.path);
        files.push_back(file(item.path));
        // Text that is out of date for one binary is not shown for any.
        if (added || !item.text) profile_.files[files.back()].text = std::move(item.text);
    }
    const auto file_of = [&](std::optional<FileId> id) { return id ? std::optional(files[*id]) : std::nullopt; };
    std::vector<FunctionId> functions;
    for (Function& item : other.functions) {
        functions.push_back(function({std::move(item.name), modules[item.module], file_of(item.file), item.line}));
    }
    std::vector<LocationId> locations;
    for (const Location& item : other.locations) {
        locations.push_back(location({functions[item.function], file_of(item.file), item.line, item.inlined}));
    }
    std::vector<NodeId> nodes{Node::kWholeRoot, Node::kCutRoot, Node::kStacklessRoot};
    for (size_t i = Node::kFirst; i < other.nodes.size(); ++i) {
        nodes.push_back(node(nodes[other.nodes[i].parent], locations[other.nodes[i].location]));
    }
    return nodes;
}

void Builder::append(Profile&& other) {
    if (other.nodes.empty()) return;
    const std::vector<NodeId> nodes = append_tree(other);
    std::vector<Metric> metrics{kCpuTime, kOffCpuTime};
    for (const Event& item : other.events) {
        const auto metric = event(item.name);
        profile_.events[metric - kFirstEvent].by_deltas |= item.by_deltas;
        metrics.push_back(metric);
    }
    std::vector<uint16_t> regions{0};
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
        std::vector<std::optional<double>> totals(profile_.events.size());
        for (size_t i = 0; i < thread.event_totals.size(); ++i) {
            totals[metrics[kFirstEvent + i] - kFirstEvent] = thread.event_totals[i];
        }
        thread.event_totals = std::move(totals);
        for (Cost& cost : thread.costs) {
            cost.node = nodes[cost.node];
            cost.metric = metrics[cost.metric];
            cost.region = regions[cost.region];
        }
        profile_.threads.push_back(std::move(thread));
    }
    std::ranges::move(other.processes, std::back_inserter(profile_.processes));
}

void compact(std::vector<Cost>& costs) {
    const auto key = [](const Cost& cost) {
        return std::pair(uint64_t{cost.metric} << 48 | uint64_t{cost.slice} << 32 | cost.node,
                         uint32_t{cost.region} << 9 | static_cast<uint32_t>(cost.activity) << 1 | (cost.samples > 0));
    };
    // Stable, so that the sums' rounding does not depend on the ids.
    std::ranges::stable_sort(costs, {}, key);
    size_t kept = 0;
    for (const Cost& cost : costs) {
        if (kept > 0 && key(costs[kept - 1]) == key(cost)) {
            costs[kept - 1].samples += cost.samples;
            costs[kept - 1].value += cost.value;
        } else {
            costs[kept++] = cost;
        }
    }
    costs.resize(kept);
    costs.shrink_to_fit();
}

}  // namespace strobo::profile

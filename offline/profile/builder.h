#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "offline/profile/profile.h"

namespace strobo::profile {

/// The ids that one profile's nodes, metrics, activities, regions and labels have in another.
struct Renumbering {
    std::vector<NodeId> nodes;
    std::vector<MetricId> metrics;
    std::vector<ActivityId> activities;
    std::vector<uint16_t> regions;
    std::vector<LabelId> labels;

    /// An empty Renumbering changes nothing.
    void apply(std::vector<Cost>& costs) const;
};

/// Adds to a profile, giving equal things one id. Ids go in order of first use, so appending the profiles of
/// consecutive groups of processes gives the same result however they were grouped.
class Builder {
public:
    /// The profile is empty, or was made by a Builder.
    explicit Builder(Profile& profile);

    ModuleId module(const Module& module);
    FileId file(const std::string& path);
    /// By module and name, and by line too if it is interpreted.
    FunctionId function(const Function& function);
    /// Drops the address unless the profile `has_addresses`.
    FrameId frame(Frame frame);
    NodeId node(NodeId parent, FrameId frame);
    /// Its function has the marker's own name unless `name` is given.
    FrameId marker(Marker marker, const std::string& name = "");
    NodeId marker_node(NodeId parent, Marker kind) { return node(parent, marker(kind)); }
    /// These three go by name, and throw when their ids have run out.
    MetricId metric(const Metric& metric);
    ActivityId activity(const Activity& activity);
    uint16_t region(uint16_t parent, const std::string& name);
    /// As the ids run out, a file gets the label of its folder, "FOLDER/*", and at last "*".
    LabelId label(Label label);

    /// Adds everything but `other.run`.
    Renumbering append(Profile&& other);

    Profile& profile() { return profile_; }

private:
    std::vector<NodeId> append_tree(Profile& other);

    Profile& profile_;
    std::map<std::tuple<std::string, std::string, std::string>, ModuleId> modules_;
    std::unordered_map<std::string, FileId> files_;
    std::map<std::tuple<ModuleId, std::string, uint32_t>, FunctionId> functions_;
    std::map<std::tuple<FunctionId, std::optional<FileId>, uint32_t, FrameKind, uint64_t>, FrameId> frames_;
    std::unordered_map<uint64_t, NodeId> nodes_;
    std::map<std::pair<uint16_t, std::string>, uint16_t> regions_;
    std::map<std::tuple<Label::Kind, uint32_t, std::string>, LabelId> labels_;
};

/// Sorts costs by metric, slice and node, and adds up those that differ only in amount.
void compact(std::vector<Cost>& costs);

/// Merges the frames that differ only in their addresses, and then the costs. The result is for costs that come later.
Renumbering drop_addresses(Profile& profile);

/// For each node, the first one that differs from it only in addresses.
std::vector<NodeId> first_nodes_alike(const Profile& profile);

}  // namespace strobo::profile

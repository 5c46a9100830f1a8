#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "offline/profile/profile.h"

namespace strobo::profile {

/// Adds to a profile, giving equal things one id. Ids go in order of first use, so appending the profiles of
/// consecutive groups of processes gives the same result however they were grouped.
class Builder {
public:
    /// The profile is empty, or was made by a Builder.
    explicit Builder(Profile& profile);

    ModuleId module(const Module& module);
    FileId file(const std::string& path);
    /// By module and name.
    FunctionId function(const Function& function);
    LocationId location(const Location& location);
    NodeId node(NodeId parent, LocationId location);
    /// The node of a function such as kUnattributed, which has no source.
    NodeId special_node(NodeId parent, const std::string& name, const Module& module = {});
    /// These two throw when their ids have run out.
    Metric event(const std::string& name);
    uint16_t region(uint16_t parent, const std::string& name);

    /// Adds everything but `other.run`.
    void append(Profile&& other);

    Profile& profile() { return profile_; }

private:
    std::vector<NodeId> append_tree(Profile& other);

    Profile& profile_;
    std::map<std::tuple<std::string, std::string, std::string>, ModuleId> modules_;
    std::unordered_map<std::string, FileId> files_;
    std::map<std::pair<ModuleId, std::string>, FunctionId> functions_;
    std::map<std::tuple<FunctionId, std::optional<FileId>, uint32_t, bool>, LocationId> locations_;
    std::unordered_map<uint64_t, NodeId> nodes_;
    std::map<std::pair<uint16_t, std::string>, uint16_t> regions_;
};

/// Sorts costs by metric, slice and node, and adds up those that differ only in amount.
void compact(std::vector<Cost>& costs);

}  // namespace strobo::profile

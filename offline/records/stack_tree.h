#pragma once

#include "offline/records/id_index.h"
#include "offline/records/records.h"

namespace strobo::records {

/// Adds to a recording's nodes, giving equal stacks one id.
class StackTree {
public:
    /// `nodes` is emptied of all but the roots, and must outlive this object.
    explicit StackTree(std::vector<Node>& nodes) : nodes_(&nodes), depths_(format::kFirstNode) {
        nodes.assign(format::kFirstNode, {});
    }

    /// A stack that is above the limit of frames starts again from the cut root.
    uint32_t add(format::Frame frame, uint32_t parent) {
        if (depths_[parent] == kMaxStackFrames) {
            has_overdeep_stacks_ = true;
            parent = format::kCutRoot;
        }
        std::vector<Node>& nodes = *nodes_;
        const uint32_t id = index_.find_or_add(hash_of_pair(frame.bits, parent), nodes.size(), [&](uint32_t known) {
            return nodes[known].frame == frame && nodes[known].parent == parent;
        });
        if (id == nodes.size()) {
            nodes.push_back({frame, parent});
            depths_.push_back(depths_[parent] + 1);
        }
        return id;
    }

    [[nodiscard]] bool has_overdeep_stacks() const { return has_overdeep_stacks_; }

private:
    std::vector<Node>* nodes_;
    IdIndex index_;
    std::vector<uint16_t> depths_;
    bool has_overdeep_stacks_ = false;
};

}  // namespace strobo::records

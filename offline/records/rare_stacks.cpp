#include "offline/records/rare_stacks.h"

#include <algorithm>

#include "offline/records/entry_sums.h"

namespace strobo::records {
namespace {

using format::Frame;
using format::kFirstNode;

/// By node: the time on and off the CPU of the stacks that pass through it.
std::vector<double> time_through_nodes(const Recording& recording) {
    std::vector<double> times(recording.nodes.size());
    for (const auto& [serial, thread] : recording.threads) {
        for (const Entry& entry : thread.entries) {
            if (entry.measure < static_cast<uint8_t>(format::Measure::overflow))
                times[entry.callers] += std::max(entry.value, 0.0);
        }
    }
    for (size_t id = times.size(); id-- > kFirstNode;) times[recording.nodes[id].parent] += times[id];
    return times;
}

/// Copies stacks from an old tree to a new one, folding those that are rare.
class StackFolder {
public:
    StackFolder(const Recording& recording, size_t kept, const FrameRoles& role_of)
        : old_(recording.nodes), roles_(role_of), times_(time_through_nodes(recording)), outermost_mpi_(old_.size()) {
        // Few nodes can have this much, so the folded stacks, which hang from them, are few too.
        constexpr double kCommonShare = 1.0 / 256;
        common_time_ = kCommonShare * (times_[format::kWholeRoot] + times_[format::kCutRoot]);
        if (std::vector<double> ranked = times_; kept < ranked.size()) {
            std::ranges::nth_element(ranked, ranked.begin() + static_cast<ptrdiff_t>(kept), std::greater{});
            rare_time_ = ranked[kept];
        }
        for (uint32_t id = kFirstNode; id < old_.size(); ++id) {
            outermost_mpi_[id] = outermost_mpi_[old_[id].parent];
            if (outermost_mpi_[id] == 0 && role_at(old_[id].frame) == FrameRole::mpi) outermost_mpi_[id] = id;
        }
    }

    void start(StackTree& tree, Folding folding) {
        tree_ = &tree;
        folding_ = folding;
        copies_.assign(old_.size(), 0);
    }

    uint32_t copy_whole(uint32_t id) {
        std::vector<uint32_t> uncopied;
        for (; id >= kFirstNode && copies_[id] == 0; id = old_[id].parent) uncopied.push_back(id);
        uint32_t copy = id < kFirstNode ? id : copies_[id];
        for (size_t i = uncopied.size(); i-- > 0;)
            copy = copies_[uncopied[i]] = tree_->add(old_[uncopied[i]].frame, copy);
        return copy;
    }

    /// The entry's callers in the new tree.
    uint32_t copy_callers(const Entry& entry) {
        if (entry.callers < kFirstNode || times_[entry.callers] > rare_time_) return copy_whole(entry.callers);
        uint32_t id = take_inner_frames(entry);
        middle_.clear();
        for (; !is_common(id); id = old_[id].parent) middle_.push_back(old_[id].frame);
        if (middle_.empty()) return copy_whole(entry.callers);

        uint32_t copy = copy_whole(id);
        keep_new_middle_frames(id);
        if (folding_ == Folding::frames_lost && !middle_.empty()) {
            if (old_[id].frame != kLostFrames) copy = tree_->add(kLostFrames, copy);
        } else {
            if (old_[id].frame != format::kElidedFrames) copy = tree_->add(format::kElidedFrames, copy);
            for (const Frame frame : middle_) copy = tree_->add(format::kElidedFrames, tree_->add(frame, copy));
        }
        for (size_t i = inner_.size(); i-- > 0;) copy = tree_->add(inner_[i], copy);
        return copy;
    }

private:
    [[nodiscard]] FrameRole role_at(Frame frame) const {
        return frame == kLostFrames ? FrameRole::other : roles_(frame);
    }
    [[nodiscard]] bool is_common(uint32_t id) const { return id < kFirstNode || times_[id] > common_time_; }

    /// An MPI call or an OpenMP wait is recognised by the frames inside the program's own, and the name of an OpenMP
    /// region can depend on its caller. So these go out as far as two of the program's frames that are outside MPI.
    /// Returns the next node outwards.
    uint32_t take_inner_frames(const Entry& entry) {
        inner_.clear();
        uint32_t id = entry.callers;
        int wanted = outermost_mpi_[id] == 0 && role_at(entry.frame) == FrameRole::program ? 1 : 2;
        for (; wanted > 0 && !is_common(id); id = old_[id].parent) {
            inner_.push_back(old_[id].frame);
            if (outermost_mpi_[id] == 0 && role_at(old_[id].frame) == FrameRole::program) --wanted;
        }
        return id;
    }

    /// A function's total counts a sample once, so one of each frame is enough to keep the totals right.
    void keep_new_middle_frames(uint32_t outer) {
        std::ranges::sort(middle_, {}, &Frame::bits);
        middle_.erase(std::unique(middle_.begin(), middle_.end()), middle_.end());
        std::erase(middle_, format::kElidedFrames);
        for (const Frame frame : inner_) std::erase(middle_, frame);
        for (; outer >= kFirstNode; outer = old_[outer].parent) std::erase(middle_, old_[outer].frame);
    }

    const std::vector<Node> old_;
    const FrameRoles& roles_;
    std::vector<double> times_;
    double rare_time_ = -1, common_time_ = 0;
    std::vector<uint32_t> outermost_mpi_;  ///< By node: the outermost of it and its callers that is MPI's, or 0.

    StackTree* tree_ = nullptr;
    Folding folding_ = Folding::order_lost;
    std::vector<uint32_t> copies_;  ///< By old id; 0 until it is copied.
    std::vector<Frame> inner_, middle_;
};

}  // namespace

StackTree fold_rare_stacks(Recording& recording, size_t kept, std::span<std::vector<uint32_t>* const> in_use,
                           const FrameRoles& role_of) {
    StackFolder folder(recording, kept, role_of);
    for (Folding folding = Folding::order_lost;; folding = Folding::frames_lost) {
        StackTree tree(recording.nodes);
        folder.start(tree, folding);
        std::vector<uint32_t> callers;
        for (const auto& [serial, thread] : recording.threads) {
            for (const Entry& entry : thread.entries) callers.push_back(folder.copy_callers(entry));
        }
        if (recording.nodes.size() > 4 * kept && folding == Folding::order_lost) continue;

        recording.folding = std::max(recording.folding, folding);
        auto next = callers.begin();
        for (auto& [serial, thread] : recording.threads) {
            for (Entry& entry : thread.entries) entry.callers = *next++;
            add_up(thread.entries);
        }
        for (std::vector<uint32_t>* ids : in_use) {
            for (uint32_t& id : *ids) id = folder.copy_whole(id);
        }
        return tree;
    }
}

}  // namespace strobo::records

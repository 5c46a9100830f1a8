#pragma once

#include <array>
#include <deque>
#include <map>
#include <span>
#include <unordered_map>

#include "offline/call_tree/stack_rules.h"
#include "offline/profile/builder.h"

namespace strobo::call_tree {

/// Grows a profile's call tree from recorded stacks. The rules of stack_rules.h run once for each distinct stack,
/// however many ranks have it.
class CallTree {
public:
    /// A recorded stack. The first three are the empty ones, numbered as the profile's roots are.
    using Path = uint32_t;
    using CallId = uint32_t;
    static constexpr CallId kCollectorCall = 0, kBoundaryCall = 1, kUnknownCall = 2;

    struct Place {
        profile::NodeId node;
        profile::ActivityId activity;
    };

    explicit CallTree(profile::Builder& builder);

    /// `site` must outlive this object. The address is kept only if the profile `has_addresses`.
    CallId call(const symbols::Site& site, uint64_t address = 0);
    /// Stands for frames that have no code to show.
    CallId call(profile::Marker marker);
    [[nodiscard]] Role role_of_call(CallId call) const { return calls_[call].role; }
    /// How many distinct recorded stacks there are so far.
    [[nodiscard]] size_t path_count() const { return paths_.size(); }
    /// The functions that ended in a jump on the way from the last of `callers` get their frames back.
    Path extend(Path callers, CallId call);
    Place place(Path path, format::OpenMpState state);

private:
    struct PathEnd {
        Path callers;
        CallId call;
        std::array<Place, 4> places{};  ///< By OpenMP state. Node 0 until worked out.
    };

    Path add_path(Path callers, CallId call);
    std::span<const CallId> tail_calls_between(CallId caller, CallId reached);
    profile::NodeId add_nodes(profile::NodeId root, const ShownStack& stack);
    /// An exported function that ends in a jump leaves no frame, and in a stripped library no other frame has a name.
    /// This gives it one, if the caller's instruction says what was called.
    std::optional<profile::FrameId> frame_of_lost_entry(const Call& call, const Call& caller);
    /// The call's function, and those that are inlined into it.
    const std::vector<profile::FrameId>& frames_of(const Call& call, const Call* caller);

    profile::Builder& builder_;
    std::deque<Call> calls_;
    std::map<std::pair<const symbols::Site*, uint64_t>, CallId> call_ids_;
    std::map<profile::Marker, symbols::Site> marker_sites_;
    std::vector<PathEnd> paths_;
    std::unordered_map<uint64_t, Path> path_ids_;
    std::map<std::pair<const symbols::Site*, const symbols::Site*>, std::vector<CallId>> tail_calls_;
    /// By a call, and by its caller's site if its name depends on that.
    std::map<std::pair<const Call*, const symbols::Site*>, std::vector<profile::FrameId>> frames_;
};

}  // namespace strobo::call_tree

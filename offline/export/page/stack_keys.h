#pragma once
// The keys of the cubes of time and of events. A key has a node in the tree of all frames and one in the tree of the
// user's own, so that the page can switch between them.

#include <array>
#include <map>

#include "offline/export/page/page_data.h"

namespace strobo::exports::page {

/// The part of the call tree that the page holds, as one way of hiding frames shows it. Addresses are dropped.
class PageTree {
public:
    /// It comes after the profile's three roots.
    static constexpr uint32_t kLeftOut = profile::Node::kFirst;

    PageTree(Context& context, Excerpts& excerpts, bool own);

    /// The node that holds a recorded one's costs. It is added, with its callers.
    uint32_t holder_of(profile::NodeId node, bool with_lines) { return add(shown_.holder_of(node), with_lines); }
    [[nodiscard]] bool lacks_holder(profile::NodeId node) const { return shown_.lacks_holder(node); }
    [[nodiscard]] size_t size() const { return nodes_.size(); }
    [[nodiscard]] Json data() const;

private:
    using Node = std::array<int64_t, 4>;  ///< Its parent, function, file or -1, and line.

    uint32_t add(profile::NodeId node, bool with_lines);

    Context& context_;
    Excerpts& excerpts_;
    analysis::ShownTree shown_;
    std::vector<Node> nodes_;
    std::map<Node, uint32_t> indexes_;
    std::array<std::vector<uint32_t>, 2> added_;  ///< Without lines and with them, by recorded node. 0 until it is.
};

class StackKeys {
public:
    /// As assets/model/stacks.js has them.
    enum Flag : uint16_t {
        off_cpu = 1,
        of_helper = 2,  ///< A helper thread's sleep, which counts only where the thread is asked for.
        sampled = 4,
        exposed = 8,  ///< See analysis::Tally.
        unseen = 16,
        stackless = 32,
        lacks_holder = 64,
        lacks_own_holder = 128,
        filtered_out = 256,  ///< The part of a level that the page's filters leave out. It still decides the peak.
        of_process = 512,    ///< It counts only where no thread is asked for: see Selection::is_of_process.
        guessed = 1024,
        beside_faults = 2048,
    };

    /// Takes the stacks that have the greatest share of any of these metrics, while there is room.
    StackKeys(Context& context, std::span<const profile::MetricId> metrics);

    uint32_t key_of(const analysis::Charge& charge, uint16_t flags);
    uint32_t without_lines(uint32_t key);
    uint32_t rest_of(uint32_t key) { return key_at(0, keys_[key].activity, keys_[key].flags); }

    [[nodiscard]] Json data() const;
    [[nodiscard]] Json source_files() const { return excerpts_.data(); }

private:
    struct Place {
        uint32_t all = PageTree::kLeftOut, own = PageTree::kLeftOut;
        /// An overflow takes the callers of the samples that have its code. 0 for none.
        uint32_t code = 0;
        profile::CodeKind kind = profile::CodeKind::other;
        uint16_t flags = 0;
        auto operator<=>(const Place&) const = default;
    };
    struct Key {
        uint32_t place;
        profile::ActivityId activity;
        uint16_t flags;
    };

    uint32_t add_place(profile::NodeId node, bool with_lines);
    uint32_t key_at(uint32_t place, profile::ActivityId activity, uint16_t flags);

    Context& context_;
    Excerpts excerpts_;
    PageTree all_, own_;
    std::vector<profile::NodeId> physical_;
    std::map<std::pair<profile::FunctionId, profile::FunctionId>, uint32_t> codes_;

    std::vector<Place> places_{1};              ///< The first is for what is left out.
    std::vector<profile::NodeId> examples_{0};  ///< By place: a recorded node that has it.
    std::map<Place, uint32_t> place_indexes_;
    std::vector<uint32_t> place_of_node_;
    std::vector<Key> keys_;
    std::unordered_map<uint64_t, uint32_t> key_indexes_;
    std::unordered_map<uint32_t, uint32_t> lineless_;
};

}  // namespace strobo::exports::page

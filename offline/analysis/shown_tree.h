#pragma once
// The call tree as tables and exports show it. Some nodes are hidden, and their costs go to a caller.

#include <vector>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// Which nodes are hidden.
struct Hiding {
    /// The unnamed functions of a stripped library, in favour of the exported function that they were called from.
    bool unnamed = false;
    /// All code but the user's, in favour of their nearest function. A stack that has none of theirs stays whole.
    bool libraries = false;
    /// The machine code of Python's interpreter, in favour of the Python function that it runs.
    bool interpreter = false;
};

/// Node ids are the profile's. A default-made one hides nothing.
class ShownTree {
public:
    ShownTree() = default;
    ShownTree(const profile::Profile& profile, Hiding hiding);

    /// The node itself, or the caller that takes its costs.
    [[nodiscard]] profile::NodeId holder_of(profile::NodeId node) const {
        return links_.empty() ? node : links_[node].holder;
    }
    /// The nearest caller that is shown above it.
    [[nodiscard]] profile::NodeId parent_of(const profile::Profile& profile, profile::NodeId node) const {
        return links_.empty() ? profile.nodes[node].parent : links_[node].parent;
    }
    /// Whether it is shown only because no caller is known that could take its costs.
    [[nodiscard]] bool lacks_holder(profile::NodeId node) const { return !links_.empty() && links_[node].lacks_holder; }

private:
    struct Link {
        profile::NodeId holder, parent;
        bool lacks_holder = false;
    };

    void hide_libraries(const profile::Profile& profile, Hiding hiding);
    void hide_interpreter(const profile::Profile& profile);

    std::vector<Link> links_;  ///< By node. Empty if nothing can be hidden.
};

/// Whether it is a function of a stripped library that is known only by its offset.
bool is_unnamed_in_library(const profile::Profile& profile, const profile::Function& function);

/// By node: the kind of code that its time counts as. What a library calls in turn is part of that library's work, so a
/// memcpy inside an FFT is `fft`.
std::vector<profile::CodeKind> code_kinds_by_node(const profile::Profile& profile);

}  // namespace strobo::analysis

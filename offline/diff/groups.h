#pragma once
// What a row of a comparison stands for: a function, a module or a kind of code.

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "offline/analysis/selection.h"

namespace strobo::diff {

/// Lines count from the function's, so edits elsewhere don't move a loop.
struct LoopPosition {
    int64_t line = 0;
    std::string suffix;  ///< Tells the loops of one line apart.
    auto operator<=>(const LoopPosition&) const = default;
};

struct GroupLoop {
    std::string owner;  ///< The function that it is written in.
    LoopPosition position;
    std::shared_ptr<const std::set<LoopPosition>> all;  ///< The owner's, sampled or not.
};

struct GroupName {
    std::string name, module, build_id;
    /// What matches a module in other runs.
    std::string key;
    bool unnamed = false, unattributed = false;
    profile::Numbering numbering;  ///< For a loop, its owner's.
    std::optional<GroupLoop> loop;
    bool is_marker = false;
    bool holds_unnamed_code = false;  ///< That of its own module, which it calls.

    [[nodiscard]] size_t hash() const { return std::hash<std::string>{}(name); }
    [[nodiscard]] const std::string& function() const { return loop ? loop->owner : name; }
};

struct Groups {
    std::vector<GroupName> names;
    std::function<uint32_t(const analysis::Charge&)> of_charge;  ///< Indexes `names`.
};

/// What `--by` takes.
inline std::vector<std::string> groupings() { return {"function", "module", "kind", "loop"}; }

/// The result refers to the selection. `program` is the executable's file name.
Groups groups_of(const analysis::Selection& selection, const std::string& by, const std::string& program);

/// "libm.so.6" and "libm.so.7" are one library.
inline std::string without_version(const std::string& module) { return module.substr(0, module.find(".so")); }

}  // namespace strobo::diff

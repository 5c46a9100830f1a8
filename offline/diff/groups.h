#pragma once
// What a row of a comparison stands for: a function, a module or a kind of code.

#include <functional>
#include <string>
#include <vector>

#include "offline/analysis/selection.h"

namespace strobo::diff {

struct GroupName {
    std::string name, module, build_id;
    /// What matches it in other runs, if that isn't its name and module.
    std::string key;
    bool unnamed = false, unattributed = false;
    std::string series;  ///< Of the function, or of the one that a loop is written in.
    profile::Numbering numbering;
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

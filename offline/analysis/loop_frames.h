#pragma once
// Loops as frames of the call tree. A loop's frame has a function of its own, named as in "solve:12", or without a line
// as in "solve+0x40". It stands below the function that the loop is written in, and above all that the loop calls.

#include "offline/analysis/breakdown.h"
#include "offline/profile/machine_code.h"

namespace strobo::analysis {

/// Also adds a note for each costly function whose loops are not known. Throws if the profile has no addresses.
void add_loop_frames(profile::Profile& profile);

/// The two parts of a loop's name. `holder` names the function that holds the code.
std::string loop_owner(const profile::Loop& loop, const std::string& holder);
std::string loop_suffix(const profile::FunctionCode& code, uint32_t loop);

/// The innermost loop that a node's instruction is in, within its own function.
struct LoopOfNode {
    const profile::FunctionCode* code = nullptr;  ///< Null if there is none.
    uint32_t loop = profile::kNoLoop;
    uint32_t depth = 0;        ///< 1 for a loop that is in no other.
    profile::NodeId node = 0;  ///< Of the loop's frame.
    std::string_view owner;    ///< The name of the function that it is written in.
};

/// By node, for a profile that has loop frames.
std::vector<LoopOfNode> loops_of_nodes(const profile::Profile& profile);

}  // namespace strobo::analysis

#pragma once
// What the rules ask about a stack: whose code it ran for, and through which library.

#include <unordered_map>
#include <vector>

#include "offline/findings/finding.h"

namespace strobo::findings {

/// A stack of the user's named functions alone, whatever their lines. 0 is the empty one.
using PathId = uint32_t;
using SecondsByPath = std::unordered_map<PathId, double>;

enum class MpiCallKind : uint8_t {
    none,
    transfer,
    barrier,
    start_or_end,
    own_io,     ///< File access by one rank.
    shared_io,  ///< By all together, so that it also holds their waits for each other.
};

struct Stack {
    PathId path = 0;
    profile::NodeId own = 0;  ///< The innermost named function of the user's, or 0.
    /// The outermost function of a known kind that the user's code led to, such as `fsync` or `malloc`, or 0.
    profile::NodeId entry = 0;
    profile::CodeKind library = profile::CodeKind::other;  ///< What the entry is for.
    MpiCallKind mpi_call = MpiCallKind::none;
    bool has_own_code = false;  ///< With a name or without.
    bool is_pause = false;      ///< The user's code asked to sleep for a set time.
    bool reads_text = false;    ///< It asked for a line or a value, which no file system takes long to give.
};

class Stacks {
public:
    explicit Stacks(const profile::Profile& profile);

    const Stack& operator[](profile::NodeId node) const { return stacks_[node]; }
    [[nodiscard]] PathId caller_of(PathId path) const { return paths_[path].caller; }

    struct Culprit {
        Place place;
        profile::FunctionId function;
        std::string caller;  ///< Empty for the main program.

        [[nodiscard]] std::string label() const { return place.label() + (caller.empty() ? "" : " under " + caller); }
    };
    /// The function that best explains `blame`, which is a part of `all`. That is the innermost one that has most of
    /// it, unless that is a helper which the rest of `all` uses too.
    [[nodiscard]] std::optional<Culprit> culprit(const SecondsByPath& blame, const SecondsByPath& all) const;

private:
    struct Path {
        PathId caller = 0;
        profile::FunctionId function = 0;
        profile::NodeId node = 0;  ///< One of those that have this path.
    };
    [[nodiscard]] double seconds_under(profile::FunctionId function, const SecondsByPath& seconds) const;
    [[nodiscard]] Culprit culprit_at(PathId path) const;

    const profile::Profile& profile_;
    std::vector<Stack> stacks_;
    std::vector<Path> paths_;
};

bool waits_for_a_child(const profile::Function& call);

}  // namespace strobo::findings

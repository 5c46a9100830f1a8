#pragma once
// What a thread was doing. Each cost has one activity, so the activities' seconds add up to the threads' lives.

#include <cstdint>
#include <string>
#include <vector>

namespace strobo::profile {

using ActivityId = uint8_t;  ///< Indexes Profile::activities.

struct Activity {
    enum class Role : uint8_t {
        work,      ///< The thread's own, which counts in the search for imbalance.
        waiting,   ///< For other ranks or threads.
        unseen,    ///< Time that may belong to any other activity. Shown only where there is much of it.
        overhead,  ///< strobo's own. Shown only where there is much of it.
    };

    std::string name;  ///< As reports show it.
    Role role = Role::work;
};

/// Every profile's table begins with these.
constexpr ActivityId kCompute = 0;
constexpr ActivityId kMpi = 1;
constexpr ActivityId kOpenMpWait = 2;
/// Readers store these two as kCompute. A Selection tells them apart by their markers.
constexpr ActivityId kUnknownActivity = 3;
constexpr ActivityId kCollectorActivity = 4;

inline std::vector<Activity> builtin_activities() {
    using enum Activity::Role;
    return {{"compute", work}, {"mpi", waiting}, {"openmp-wait", waiting}, {"unknown", unseen}, {"strobo", overhead}};
}

}  // namespace strobo::profile

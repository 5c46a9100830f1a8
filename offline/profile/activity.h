#pragma once
// What a thread was doing. Each cost has one activity, so the activities' seconds add up to the threads' lives.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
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
        queuing,   ///< For a CPU. It is neither the thread's work nor another's fault.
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

/// Format 1 has all of these in kCompute, so a profile may lack them.
constexpr std::string_view kIoName = "io", kGpuWaitName = "gpu-wait", kCpuQueueName = "cpu-queue", kSleepName = "sleep";
/// Only a profile that has such a wait has this.
constexpr std::string_view kGilWaitName = "gil-wait";

/// What reports call all time off the CPU together with these activities' time on it.
constexpr std::string_view kWaitingName = "waiting";
inline bool waits_on_cpu(const Activity& activity) {
    return activity.role == Activity::Role::waiting || activity.name == kGpuWaitName;
}

inline std::optional<ActivityId> activity_named(std::span<const Activity> activities, std::string_view name) {
    const auto found = std::ranges::find(activities, name, &Activity::name);
    return found != activities.end() ? std::optional(static_cast<ActivityId>(found - activities.begin()))
                                     : std::nullopt;
}

}  // namespace strobo::profile

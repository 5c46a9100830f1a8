#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace strobo::profile {

/// One launch of ranks. A script can make several in one run.
struct Step {
    std::optional<uint32_t> job_size;
    std::vector<uint32_t> missing_ranks;  ///< Those that should have been profiled and left nothing.

    /// Gives `store` the members that an archive holds. A new one goes last.
    template <typename Store>
    void archived_members(Store store) {
        store(job_size, missing_ranks);
    }
};

}  // namespace strobo::profile

#pragma once

#include <cstddef>
#include <functional>

namespace strobo::read {

/// Those that this process may run on.
size_t core_count();

/// Calls `work` with each number below `count`, on all cores. Rethrows the first exception, after skipping the rest.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

}  // namespace strobo::read

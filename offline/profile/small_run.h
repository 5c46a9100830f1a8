#pragma once
// A report of a small run keeps the times of its costs, so that findings can tell who worked while who waited. These
// limits bound the memory that takes. The reader and the findings must agree on them.

#include <cstddef>
#include <cstdint>
#include <optional>

namespace strobo::profile {

/// A reader that has not counted them says 0.
constexpr bool has_few_processes(size_t processes) { return processes > 0 && processes <= 20; }
constexpr bool is_small_run(size_t processes, double seconds) { return has_few_processes(processes) && seconds <= 120; }
constexpr bool is_early_in_team(std::optional<uint32_t> openmp_number) { return openmp_number.value_or(0) < 16; }

}  // namespace strobo::profile

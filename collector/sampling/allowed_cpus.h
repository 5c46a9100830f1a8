#pragma once

#include <array>
#include <span>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// A mask as up to four format::CpuRanges, or all zero if it needs more. Signal-safe.
std::array<uint64_t, 2> ranges_of_cpus(std::span<const uint64_t> mask) noexcept;

/// The CPUs that a thread may run on. Runtimes bind their threads as those start, so this looks often at first, and
/// then ever more seldom. Signal-safe; zeroed memory is valid to start.
class AllowedCpus {
public:
    /// `cpu` is the thread's CPU time. All zero for a thread that has hardly run.
    const std::array<uint64_t, 2>& words_at(int tid, Nanoseconds cpu) noexcept;

private:
    std::array<uint64_t, 2> words_;
    Nanoseconds read_at_;
};

}  // namespace strobo::collector

#pragma once
// When memory is worth a finding. docs/reference/findings.md states these for users.

namespace strobo::findings {

/// As shares of the limit. A job is killed before it gets there, since the kernel's own pages and files in memory
/// count.
constexpr double kNearLimit = 0.9, kNearLimitIfKilled = 0.8;
/// Steady growth: the seconds of the process's life, and what it grew by, in bytes and as a share of its peak.
constexpr double kShortestGrowth = 0.3, kLeastGrowthBytes = 32 << 20, kLeastGrowthShare = 0.25;
/// Pages that go to swap and are never needed again cost nothing, so faults must have brought some back.
constexpr double kLeastSwappedBytes = 16 << 20, kLeastSwappedShare = 0.1, kLeastSwapFaults = 100;

}  // namespace strobo::findings

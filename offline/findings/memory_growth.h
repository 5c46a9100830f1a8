#pragma once
// What a process's high-water mark says about how it ended.

#include "offline/analysis/memory.h"
#include "offline/findings/job.h"

namespace strobo::findings {

class MemoryGrowth {
public:
    explicit MemoryGrowth(const Job& job);

    /// False for one that may still be running.
    [[nodiscard]] bool was_killed(uint32_t process) const;
    /// Whether it was killed while it was at work and its mark was rising. One that had come to hang was not.
    [[nodiscard]] bool was_killed_while_growing(const analysis::ProcessMemory& memory) const;
    /// In bytes a second, if it grew by much and evenly over the last three quarters of its life.
    [[nodiscard]] std::optional<double> steady_rate(const analysis::ProcessMemory& memory) const;

private:
    [[nodiscard]] bool was_at_work(const profile::Thread& thread) const;

    const profile::Profile& profile_;
    std::set<std::optional<uint32_t>> killed_steps_;
    std::vector<bool> at_work_;  ///< By process.
};

}  // namespace strobo::findings

#include "offline/findings/memory_growth.h"

#include <algorithm>
#include <array>

#include "offline/findings/memory_thresholds.h"

namespace strobo::findings {

MemoryGrowth::MemoryGrowth(const Job& job) : profile_(job.profile), at_work_(job.profile.processes.size()) {
    for (const profile::Process& process : profile_.processes) {
        if (process.rank && process.was_killed) killed_steps_.insert(process.step);
    }
    for (const profile::Thread& thread : profile_.threads) {
        if (!at_work_[thread.process] && was_at_work(thread)) at_work_[thread.process] = true;
    }
}

bool MemoryGrowth::was_at_work(const profile::Thread& thread) const {
    constexpr uint32_t kRoutine = 8;
    if (!thread.last_place || thread.last_place->state == profile::LastPlace::State::spinning) return false;
    if (thread.last_place->state == profile::LastPlace::State::sampled) return true;
    // Nothing says how long its last wait took. A nap that it had often woken from before is no hang, unlike a wait for
    // another thread.
    const profile::Function& call = profile_.function_at(thread.last_place->node);
    uint32_t naps = 0;
    for (const profile::Cost& cost : thread.costs)
        naps += cost.metric == profile::kOffCpuTime && cost.node == thread.last_place->node ? cost.samples : 0;
    return call.name.ends_with("sleep") && naps >= kRoutine;
}

bool MemoryGrowth::was_killed(uint32_t id) const {
    const profile::Process& process = profile_.processes[id];
    // A launcher ends all ranks when one dies, and only those of this host can be seen to be gone at once.
    return process.ending == profile::Process::Ending::killed_or_running &&
           (process.was_killed || (process.rank && killed_steps_.contains(process.step)));
}

bool MemoryGrowth::was_killed_while_growing(const analysis::ProcessMemory& memory) const {
    if (!was_killed(memory.process) || !at_work_[memory.process]) return false;
    const profile::Process& process = profile_.processes[memory.process];
    const std::vector<analysis::Rise> course = analysis::course_of(profile_, memory);
    return !course.empty() && process.end - course.back().to <= (process.end - process.start) / 8;
}

std::optional<double> MemoryGrowth::steady_rate(const analysis::ProcessMemory& memory) const {
    const profile::Process& process = profile_.processes[memory.process];
    const double life = process.end - process.start;
    std::array<double, 4> after_quarter{0, 0, 0, memory.peak};
    for (const analysis::Rise& rise : analysis::course_of(profile_, memory)) {
        for (int quarter = 0; quarter < 3; ++quarter) {
            if (rise.from < process.start + (quarter + 1) * life / 4) after_quarter.at(quarter) = rise.bytes;
        }
    }
    const double growth = memory.peak - after_quarter[0];
    if (life < kShortestGrowth || growth < std::max(kLeastGrowthBytes, kLeastGrowthShare * memory.peak) ||
        memory.shared > growth / 2)
        return std::nullopt;
    // Each quarter has a third of an even share at least.
    for (int quarter = 1; quarter < 4; ++quarter) {
        if (after_quarter.at(quarter) - after_quarter.at(quarter - 1) < growth / 9) return std::nullopt;
    }
    return growth / (0.75 * life);
}

}  // namespace strobo::findings

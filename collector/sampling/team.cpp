#include "collector/sampling/team.h"

#include "collector/sampling/sampled_thread.h"
#include "collector/system/this_process.h"

namespace strobo::collector {

const Opening* open_parallel_region(const Registers& registers) noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr) return nullptr;
    Team& team = thread->team;
    if (team.number_plus_one == 0) team.number_plus_one = 1;
    const size_t level = team.depth++;
    if (level >= Team::kMaxNesting) return nullptr;
    Opening& opening = team.openings[level][++team.opened[level] % 2];
    ++opening.generation;
    opening.closed_at.store(0, std::memory_order_relaxed);

    // Programs open regions by the hundred thousand a second, so the usual walk takes no system call.
    if (!thread->claim.try_take()) return nullptr;
    const bool described = thread->describe_opening(opening, registers, false);
    thread->claim.release();
    if (!described) with_this_thread([&](SampledThread& own) { own.describe_opening(opening, registers, true); });
    return &opening;
}

void close_parallel_region() noexcept {
    if (this_thread == nullptr || this_thread->team.depth == 0) return;
    Team& team = this_thread->team;
    const size_t level = --team.depth;
    if (level >= Team::kMaxNesting) return;
    team.openings[level][team.opened[level] % 2].closed_at.store(this_process.age(), std::memory_order_relaxed);
}

void Team::join(const Opening* opening, uint32_t number) noexcept {
    if (number_plus_one == 0) number_plus_one = number + 1;
    waiting = format::OpenMpState::none;
    open_barriers = 0;
    membership = {opening, opening != nullptr ? opening->generation.load(std::memory_order_relaxed) : 0};
}

}  // namespace strobo::collector

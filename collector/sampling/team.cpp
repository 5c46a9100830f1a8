#include "collector/sampling/team.h"

#include "collector/python/mixed_stack.h"
#include "collector/sampling/recorder.h"
#include "collector/system/calibration.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

/// Fills in the frames of a region that is opened at `registers`. With `may_learn` false it can run on any stack with
/// signals open, and can fail.
bool describe_opening(SampledThread& thread, Opening& opening, const Registers& registers, bool may_learn) noexcept {
    const std::span<format::Frame> own(opening.frames, Opening::kMaxFrames * 3 / 4);
    Unwinder& unwinder = thread.own_unwinder;
    unwinder.set_stack(thread.stack());
    const Walk walk =
        may_learn ? python::walk_mixed_stack(unwinder, registers, own) : unwinder.walk_if_known(registers, own);
    const format::Stack stack = with_opener(thread.team, walk, opening.frames);
    opening.frame_count = stack.frames.size();
    opening.whole = stack.whole;
    opening.program_region = region_of(thread);
    thread.cost.calibrated += calibration::kTimedCall + static_cast<Nanoseconds>(walk.depth) * calibration::kFrame;
    return walk.count > 0;
}

}  // namespace

format::Stack with_opener(const Team& team, Walk walk, std::span<format::Frame> frames) noexcept {
    const Membership membership = team.membership;
    if (!membership.is_valid() || walk.count == frames.size()) return {frames.first(walk.count), walk.whole};
    const Opening& opening = *membership.opening;
    const size_t count = std::min({opening.frame_count, Opening::kMaxFrames, frames.size() - walk.count - 1});
    frames[walk.count] = format::kParallelRegion;
    std::copy_n(opening.frames, count, &frames[walk.count] + 1);
    const bool whole = walk.whole && opening.whole && count == opening.frame_count;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (!membership.is_valid() || !walk.whole) return {frames.first(walk.count), walk.whole};
    return {frames.first(walk.count + 1 + count), whole};
}

const Opening* open_parallel_region(const Registers& registers) noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr || is_confined) return nullptr;
    Team& team = thread->team;
    if (team.number_plus_one == 0) team.number_plus_one = 1;
    const size_t level = team.depth++;
    if (level >= Team::kMaxNesting) return nullptr;
    Opening& opening = team.openings[level][++team.opened[level] % 2];
    ++opening.generation;
    opening.closed_at.store(0, std::memory_order_relaxed);

    // Programs open regions by the hundred thousand a second, so the usual walk takes no system call.
    if (!thread->claim.try_take()) return nullptr;
    const bool described = describe_opening(*thread, opening, registers, false);
    thread->claim.release();
    if (!described || thread->wants_python_frames())
        with_this_thread([&](const OwnStack&, SampledThread& own) { describe_opening(own, opening, registers, true); });
    return &opening;
}

void close_parallel_region() noexcept {
    if (this_thread == nullptr || this_thread->team.depth == 0) return;
    Team& team = this_thread->team;
    team.is_in_single = false;
    const size_t level = --team.depth;
    if (level >= Team::kMaxNesting) return;
    team.openings[level][team.opened[level] % 2].closed_at.store(this_process.age(), std::memory_order_relaxed);
}

void Team::join(Membership region, uint32_t number) noexcept {
    if (number_plus_one == 0) number_plus_one = number + 1;
    waiting = format::OpenMpState::none;
    is_in_single = false;
    membership = region;
    this_thread->cost.calibrated += calibration::kJoinedRegion;
}

}  // namespace strobo::collector

#include "collector/sources/open_waits.h"

#include "collector/python/code_names.h"
#include "collector/python/mixed_stack.h"
#include "collector/sampling/recorder.h"
#include "collector/sources/amounts.h"
#include "collector/sources/overflows.h"
#include "collector/sources/resident_memory.h"
#include "collector/store/store.h"
#include "collector/store/writer.h"
#include "collector/system/calibration.h"
#include "collector/system/this_process.h"
#include "collector/unwind/rule_cache.h"

namespace strobo::collector {
namespace {

/// Meeting a module takes several pages of stack, which thousands of sleeping threads should not each need. So a thread
/// starts with the modules that the last one has met.
constinit struct {
    Claim claim;
    Unwinder unwinder;
} lent{};

void prepare_first_post(SampledThread& thread) noexcept {
    if (this_process.was_forked_unseen()) return;
    thread.posting.board = board_of_slot(thread.home_table);
    if (!lent.claim.try_take()) return;
    thread.own_unwinder.learn_from(lent.unwinder);
    lent.claim.release();
}

/// With `may_learn` false it makes no system call, and fails on a stack that has code which the thread has not met.
bool write_row(SampledThread& thread, const OpenWait& wait, bool may_learn) noexcept {
    Posting& posting = thread.posting;
    if (posting.board == nullptr) return false;
    const size_t number = thread.home_table % format::WaitBoard::kRows;
    format::WaitRow& row = posting.board->rows[number];
    Unwinder& unwinder = thread.own_unwinder;
    unwinder.set_stack(thread.stack());
    posting.board->close(number);
    row.frames[0] = may_learn ? unwinder.frame_at(wait.function) : unwinder.frame_if_known(wait.function);
    if (row.frames[0] == format::kNoFrame) return false;
    Walk walk{0, 0, true};
    const bool is_known = wait.opened != nullptr && wait.opened->frame_count - 1 < format::WaitRow::kMostFrames - 1;
    if (is_known) {
        walk = {wait.opened->frame_count, 0, wait.opened->whole};
        std::copy_n(wait.opened->frames, walk.count, row.frames + 1);
    } else if (wait.registers.pc != 0) {
        const std::span callers(row.frames + 1, format::WaitRow::kMostFrames * 3 / 4);
        walk = may_learn ? python::walk_mixed_stack(unwinder, wait.registers, callers)
                         : unwinder.walk_if_known(wait.registers, callers);
    }
    // The call alone is still worth telling.
    const bool has_callers = wait.registers.pc == 0 || walk.count > 0;
    walk.whole = walk.whole && has_callers;
    ++walk.count;
    const format::Stack stack =
        is_known ? format::Stack{{row.frames, walk.count}, walk.whole} : with_opener(thread.team, walk, row.frames);
    row.serial = thread.serial();
    row.tid = thread.tid();
    row.start = thread.started();
    row.cpu = std::max<Nanoseconds>(thread.off_cpu.last_cpu_clock() - thread.cpu_at_start, 0);
    // A runtime that tells of its waits itself has spun before it came to this call.
    const Team& team = thread.team;
    const bool has_spun = team.waiting != format::OpenMpState::none && team.told_of_wait_at != 0;
    row.since =
        has_spun ? std::clamp(team.told_of_wait_at - this_process.start, thread.started(), wait.began) : wait.began;
    row.parked = wait.kind == WaitKind::parked ? 1 : 0;
    row.frame_count = stack.frames.size();
    row.whole = stack.whole ? 1 : 0;
    row.openmp = static_cast<uint16_t>(thread.team.waiting);
    row.check = row.expected_check(this_process.key);
    posting.is_posted = true;
    posting.board->publish(number);
    thread.cost.calibrated += static_cast<Nanoseconds>(walk.depth) * 2 * calibration::kFrame;
    return has_callers;
}

/// Whether the writer has yet to learn that there is a wait to keep.
bool needs_writer(const Posting& posting) noexcept {
    return host_file_is_local() ? !posting.board->wants_live_file : !unwritten_is_at_risk();
}

/// A walk gives up where a preempted thread is learning a rule, and a wait that never ends would keep that cut. The
/// thread is about to sleep anyway, so it leaves its CPU to that one. The naps double, so that it sleeps at most twice
/// as long as the scheduler keeps the other away, and a crowd of waiters doesn't keep it away itself.
bool write_row_patiently(SampledThread& thread, const OpenWait& wait) noexcept {
    constexpr int kMostTries = 10;
    for (int tries = 1;; ++tries) {
        const uint32_t put_off = rules_put_off;
        const bool has_callers = write_row(thread, wait, true);
        if (put_off == rules_put_off || wait.kind == WaitKind::io || tries == kMostTries) return has_callers;
        sleep_for(100 * kMicrosecond << tries);
    }
}

void post_slowly(const OwnStack& context, SampledThread& thread, const OpenWait& wait) noexcept {
    const Nanoseconds now = this_process.age();
    const Uncounted uncounted(context, thread, now);
    Posting& posting = thread.posting;
    if (!write_row_patiently(thread, wait)) return;
    if (program_has_threads && lent.claim.try_take()) {
        lent.unwinder.learn_from(thread.own_unwinder);
        lent.claim.release();
    }
    if (!posting.board->wants_live_file.exchange(true)) want_writer(0);
    if (python::has_unwritten_names() && wait.kind != WaitKind::io) want_writer(0);
    want_writer(note_unwritten(now));
    thread.cost.measured += time_spent_since(now);
    wake_writer_if_due(context, now);
}

}  // namespace

void forget_lent_modules() noexcept {
    lent.unwinder = {};
    lent.claim.release();
}

void post_wait(SampledThread& thread, const OpenWait& wait) noexcept {
    // A script's commands each wait for a moment and end, and are not worth the writer's thread.
    const bool is_routine = wait.kind == WaitKind::child || wait.kind == WaitKind::io;
    if (wait.kind == WaitKind::yield || wait.kind == WaitKind::team_start ||
        sampling_is_paused.load(std::memory_order_relaxed) ||
        (is_routine && wait.began < kLastingProcess && !program_has_threads && !python::is_present()))
        return;
    // A call in a tight loop is unlikely to sleep, and the loop's samples record its amounts.
    if (wait.kind != WaitKind::io || !thread.io_budget.was_used_up()) update_amounts_before_wait(thread, wait.began);
    review_resident_memory_before_wait();
    // A handler of the program's can wait while the code that it interrupted is using the thread's unwinder.
    Posting& posting = thread.posting;
    if (thread.claim.is_taken() || std::exchange(posting.is_under_way, true)) return;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (posting.board == nullptr) prepare_first_post(thread);
    if (thread.wants_python_frames() ||
        ((!write_row(thread, wait, false) || needs_writer(posting)) && posting.slow_posts.affords(wait.began)))
        with_this_thread([&](const OwnStack& context, SampledThread& own) { post_slowly(context, own, wait); });
    std::atomic_signal_fence(std::memory_order_seq_cst);
    posting.is_under_way = false;
}

}  // namespace strobo::collector

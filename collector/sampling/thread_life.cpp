#include "collector/sampling/thread_life.h"

#include <pthread.h>
#include <sys/mman.h>

#include "collector/sampling/process_end.h"
#include "collector/signals/mask.h"
#include "collector/signals/signal_stack.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

pthread_key_t exit_key;
std::atomic<uint64_t> last_serial;

constinit thread_local ThreadSlot* this_slot = nullptr;
constinit thread_local ThreadSlot* beginning_slot = nullptr;
constinit thread_local bool exit_was_put_off = false;

/// A forked child finds the slot of the thread that made it wiped.
constinit thread_local uint16_t region_at_fork = 0;

/// An exec that is about to fail holds every claim for a moment.
bool claim_unless_exiting(SampledThread& thread) noexcept {
    return !process_has_exited() && thread.claim.take_within(kSecond);
}

/// Signals stay open while a thread begins, which saves two system calls. A handler finds no `this_thread` then, and
/// has no jump buffer yet to leave by.
void begin_sampling(ThreadSlot& slot, const ThreadOrigin& origin) noexcept {
    SampledThread& thread = slot.thread;
    beginning_slot = &slot;
    if (!claim_unless_exiting(thread)) return;
    thread_stack = origin.stack;
    if (this_slot != &slot) adopt_signal_stack(slot.stack_range());
    run_on(own_stack, [&](const OwnStack& context) { thread.begin(context, origin); });
    this_slot = &slot;
    this_thread = &thread;
    thread.claim.release();
    beginning_slot = nullptr;
}

void on_thread_exit(void* slot) noexcept {
    // The program's own destructors may work too, so ours waits for their first round.
    if (!std::exchange(exit_was_put_off, true) && pthread_setspecific(exit_key, slot) == 0) return;
    if (this_thread == nullptr || this_process.was_forked_unseen() || is_confined) return;
    const AllSignalsBlocked blocked;
    SampledThread& thread = *std::exchange(this_thread, nullptr);
    if (!claim_unless_exiting(thread)) return thread.stop_clock();
    run_on(own_stack, [&](const OwnStack& context) { thread.end(context); });
    thread.claim.release();
    give_back_signal_stack();
    return_slot(*std::exchange(this_slot, nullptr));
}

/// Without a system call.
int own_tid() noexcept {
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return thread_of_clock(clock);
}

}  // namespace

bool is_own_slot(const ThreadSlot& slot) noexcept { return &slot == this_slot || &slot == beginning_slot; }

bool watch_thread_exits() noexcept { return pthread_key_create(&exit_key, on_thread_exit) == 0; }

void begin_main_thread(Nanoseconds unsampled) noexcept {
    ThreadSlot* slot = this_slot == nullptr ? take_slot() : nullptr;
    if (slot == nullptr) return;
    pthread_setspecific(exit_key, slot);
    adopt_mask(false);
    begin_sampling(*slot,
                   {own_tid(), 0, main_thread_stack(), read_clock(thread_clock(0)), own_usage(), true, unsampled});
}

void begin_created_thread(ThreadSlot& slot) noexcept {
    if (is_confined) return;
    const Nanoseconds began = this_process.age();
    pthread_setspecific(exit_key, &slot);
    adopt_mask(slot.start.blocks_sample_signal);
    begin_sampling(slot, {own_tid(), ++last_serial, created_thread_stack(slot.start.stack_size)});
    slot.thread.cost.measured += time_spent_since(began);
}

void silence_this_thread(bool silent) noexcept {
    if (this_thread == nullptr || is_confined) return;
    if (silent) return this_thread->stop_clock();
    if (!process_has_exited()) run_aside([](const OwnStack& context) { this_thread->restart_clock(context); });
}

void prepare_thread_for_fork() noexcept {
    if (this_thread == nullptr) return;
    region_at_fork = this_thread->program_region;
    // A handler of the program's can be running on our stack, and the child needs that.
    if (own_stack.holds(current_registers().sp) && !is_confined)
        raw_call(SYS_madvise, this_slot, sizeof *this_slot, MADV_KEEPONFORK);
}

void begin_forked_thread() noexcept {
    this_thread = nullptr;
    last_serial = 0;
    reset_memory_after_fork(this_slot);
    ThreadSlot* slot = this_slot != nullptr ? this_slot : take_slot();
    if (slot == nullptr) return;
    const Nanoseconds used = read_clock(thread_clock(0));
    begin_sampling(*slot, {this_process.pid, 0, thread_stack, used, own_usage()});
    slot->thread.program_region = region_at_fork;
}

}  // namespace strobo::collector

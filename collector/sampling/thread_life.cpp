#include "collector/sampling/thread_life.h"

#include <pthread.h>

#include "collector/sampling/process_end.h"
#include "collector/signals/mask.h"
#include "collector/signals/signal_stack.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

pthread_key_t exit_key;
std::atomic<uint64_t> last_serial;

constinit thread_local ThreadSlot* this_slot = nullptr;
constinit thread_local bool exit_was_put_off = false;

/// An exec that is about to fail holds every claim for a moment.
bool claim_unless_exiting(SampledThread& thread) noexcept {
    return !process_has_exited() && thread.claim.take_within(kSecond);
}

/// Signals stay open while a thread begins and ends, which saves three system calls of a dozen. A handler finds no
/// `this_thread` then, and has no jump buffer yet, or any more, to leave by.
void begin_sampling(ThreadSlot& slot, const ThreadOrigin& origin) noexcept {
    SampledThread& thread = slot.thread;
    if (!claim_unless_exiting(thread)) return;
    if (this_slot != &slot) adopt_signal_stack(slot.stack_range());
    run_on(own_stack, [&] {
        if (!thread.table.is_open()) thread.table.open(slot.table, slot.number, event_names().size());
        thread.begin(origin);
    });
    this_slot = &slot;
    this_thread = &thread;
    thread.claim.release();
}

void on_thread_exit(void* slot) noexcept {
    // The program's own destructors may work too, so ours waits for their first round.
    if (!std::exchange(exit_was_put_off, true) && pthread_setspecific(exit_key, slot) == 0) return;
    if (this_thread == nullptr || this_process.was_forked_unseen()) return;
    SampledThread& thread = *std::exchange(this_thread, nullptr);
    if (!claim_unless_exiting(thread)) return thread.stop_clock();
    run_on(own_stack, [&] { thread.end(); });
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

bool watch_thread_exits() noexcept { return pthread_key_create(&exit_key, on_thread_exit) == 0; }

void begin_main_thread() noexcept {
    ThreadSlot* slot = this_slot == nullptr ? take_slot() : nullptr;
    if (slot == nullptr) return;
    pthread_setspecific(exit_key, slot);
    adopt_mask(false);
    begin_sampling(*slot, {own_tid(), 0, main_thread_stack(), read_clock(thread_clock(0)), own_usage()});
}

void begin_created_thread(ThreadSlot& slot) noexcept {
    pthread_setspecific(exit_key, &slot);
    adopt_mask(slot.start.blocks_sample_signal);
    begin_sampling(slot, {own_tid(), ++last_serial, created_thread_stack(slot.start.stack_size)});
}

void silence_this_thread(bool silent) noexcept {
    if (this_thread == nullptr) return;
    if (silent) return this_thread->stop_clock();
    if (!process_has_exited()) run_aside([] { this_thread->restart_clock(); });
}

void begin_forked_thread() noexcept {
    const AddressRange stack = this_thread != nullptr ? this_thread->stack() : AddressRange{};
    const uint16_t region = this_thread != nullptr ? this_thread->program_region.load() : 0;
    this_thread = nullptr;
    last_serial = 0;
    reset_slots_after_fork(this_slot);
    ThreadSlot* slot = this_slot != nullptr ? this_slot : take_slot();
    if (slot == nullptr) return;
    begin_sampling(*slot, {this_process.pid, 0, stack, 0, own_usage()});
    slot->thread.program_region = region;
}

}  // namespace strobo::collector

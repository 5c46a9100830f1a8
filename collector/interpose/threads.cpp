#include <pthread.h>
#include <threads.h>

#include "collector/interpose/next_symbol.h"
#include "collector/limits/own_threads_away.h"
#include "collector/sampling/process_start.h"
#include "collector/sampling/thread_life.h"
#include "collector/signals/mask.h"
#include "collector/system/own_libraries.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

size_t stack_size_of(const pthread_attr_t* attributes) noexcept {
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    size_t size = 0;
    pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

/// Null if the new thread is to run without being sampled.
[[gnu::noinline]] ThreadSlot* slot_for_new_thread(void* routine, void* argument,
                                                  const pthread_attr_t* attributes) noexcept {
    start_profiling();
    program_has_threads = true;
    if (!this_process.is_profiled() || this_process.was_forked_unseen() || is_confined) return nullptr;
    const Nanoseconds began = this_process.age();
    ThreadSlot* slot = take_slot();
    if (slot != nullptr) slot->start = {routine, argument, stack_size_of(attributes), program_blocks_sample_signal()};
    if (this_thread != nullptr) this_thread->cost.measured += time_spent_since(began);
    return slot;
}

/// It ends in a tail call, so the program has all of its stack.
template <typename Result>
Result start_thread(void* argument) {
    auto& slot = *static_cast<ThreadSlot*>(argument);
    begin_created_thread(slot);
    return reinterpret_cast<Result (*)(void*)>(slot.start.routine)(slot.start.argument);
}

/// `create` gives 0 for success, and `no_room` if a thread of ours may have had the last place.
template <typename Create>
[[gnu::noinline]] int create_in_slot(ThreadSlot* slot, int no_room, Create create) {
    const int error = start_task(create, [&](int failure) { return failure == no_room; });
    if (error != 0) return_slot(*slot);
    return error;
}

}  // namespace

STROBO_WRAP(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
            void* argument) {
    ThreadSlot* slot = slot_for_new_thread(reinterpret_cast<void*>(routine), argument, attributes);
    if (slot == nullptr) return next_pthread_create()(thread, attributes, routine, argument);
    // A sanitizer takes its caller for the thread's creator, so it gets a tail call. A failure then costs a slot.
    static const bool goes_to_libc =
        reinterpret_cast<uintptr_t>(next_pthread_create()) == find_in_libc("pthread_create");
    if (!goes_to_libc) return next_pthread_create()(thread, attributes, start_thread<void*>, slot);
    return create_in_slot(slot, EAGAIN,
                          [=] { return next_pthread_create()(thread, attributes, start_thread<void*>, slot); });
}

STROBO_WRAP(int, thrd_create, thrd_t* thread, thrd_start_t routine, void* argument) {
    ThreadSlot* slot = slot_for_new_thread(reinterpret_cast<void*>(routine), argument, nullptr);
    if (slot == nullptr) return next_thrd_create()(thread, routine, argument);
    static_assert(thrd_success == 0);
    return create_in_slot(slot, thrd_error, [=] { return next_thrd_create()(thread, start_thread<int>, slot); });
}

}  // namespace strobo::collector

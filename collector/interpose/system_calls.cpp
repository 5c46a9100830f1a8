// syscall(), by which a program reaches the kernel past the other wrappers.

#include <linux/futex.h>

#include "collector/interpose/file_io.h"
#include "collector/interpose/next_symbol.h"
#include "collector/interpose/results.h"
#include "collector/limits/guarded_calls.h"
#include "collector/sampling/process_end.h"
#include "collector/sampling/process_start.h"
#include "collector/sampling/thread_life.h"
#include "collector/sampling/wait_scope.h"
#include "collector/signals/actions.h"
#include "collector/signals/mask.h"
#include "collector/signals/signal_stack.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

using SystemCall = long (*)(long, long, long, long, long, long, long);

struct KernelAction {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)();
    SignalSet mask;
};

/// Programs pass bad pointers to these calls on purpose, to test an address.
bool is_null_or_readable(long address) noexcept { return address == 0 || is_readable(address); }

struct sigaction as_libcs(const KernelAction& action) noexcept {
    struct sigaction same {};
    same.sa_handler = action.handler;
    same.sa_flags = static_cast<int>(action.flags);
    same.sa_restorer = action.restorer;
    bits_of(same.sa_mask) = action.mask;
    return same;
}

KernelAction as_kernels(const struct sigaction& action) noexcept {
    return {action.sa_handler, static_cast<unsigned>(action.sa_flags), action.sa_restorer, bits_of(action.sa_mask)};
}

/// libc's sigaction would put in a restorer of its own, and refuse the signals that it keeps for itself.
int set_action_past_libc(int number, const struct sigaction* action, struct sigaction* before) noexcept {
    const KernelAction wanted = action != nullptr ? as_kernels(*action) : KernelAction{};
    KernelAction earlier{};
    const long result =
        raw_call(SYS_rt_sigaction, number, action != nullptr ? &wanted : nullptr, &earlier, sizeof(SignalSet));
    *before = as_libcs(earlier);
    return static_cast<int>(as_libc_result(result));
}

long change_action_as_kernel(int number, const KernelAction* action, KernelAction* before) noexcept {
    const struct sigaction wanted = as_libcs(action != nullptr ? *action : KernelAction{});
    struct sigaction earlier {};
    const int result =
        change_program_action(number, action != nullptr ? &wanted : nullptr, &earlier, set_action_past_libc);
    if (result == 0 && before != nullptr) *before = as_kernels(earlier);
    return result;
}

bool is_futex_wait(long operation) noexcept {
    return (operation & FUTEX_CMD_MASK) == FUTEX_WAIT || (operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
}

bool is_plain_fork(long number, long flags) noexcept {
#ifdef SYS_fork
    if (number == SYS_fork) return true;
#endif
    return number == SYS_clone && static_cast<int>(flags) == SIGCHLD;
}

/// The last thread's status is the process's, so the writer must not outlive it.
bool leaves_as_last_thread() noexcept {
    if (is_confined || this_thread == nullptr || this_thread->tid() != raw_call(SYS_gettid)) return false;
    return ++other_threads_gone > started_threads_alive;
}

[[gnu::noinline]] long make_watched_call(long number, long a, long b, long c, long d, long e, long f, SystemCall next) {
    const bool has_usual_sets = static_cast<int>(d) == sizeof(SignalSet);
    const auto first = static_cast<int>(a);
    if (number == SYS_futex) {
        const WaitScope wait(next, d == 0 ? WaitKind::parked : WaitKind::usual);
        return next(number, a, b, c, d, e, f);
    }
    if (number == SYS_execve || number == SYS_execveat) {
        const FinishedUnlessItFails finished(format::Ending::exec);
        const InheritableSignalState inheritable;
        return next(number, a, b, c, d, e, f);
    }
    if (number == SYS_rt_sigprocmask && has_usual_sets && is_null_or_readable(b)) {
        return as_libc_result(change_program_mask_for_real(first, pointer_to<SignalSet>(b), pointer_to<SignalSet>(c)));
    }
    if (number == SYS_rt_sigaction && has_usual_sets && is_null_or_readable(b) && is_null_or_readable(c)) {
        return change_action_as_kernel(first, pointer_to<KernelAction>(b), pointer_to<KernelAction>(c));
    }
    if (number == SYS_sigaltstack && is_null_or_readable(a) && is_null_or_readable(b)) {
        return as_libc_result(change_program_signal_stack(pointer_to<stack_t>(a), pointer_to<stack_t>(b)));
    }
    if (number == SYS_rt_sigtimedwait) {
        const long taken = next(number, a, b, c, d, e, f);
        if (taken == sample_signal) end_real_block();
        return taken;
    }
    if (is_guarded_call(number)) return make_guarded_call({number, {a, b, c, d, e, f}, next, true});
    if (is_plain_fork(number, a)) prepare_thread_for_fork();
    if (number == SYS_exit_group || (number == SYS_exit && leaves_as_last_thread())) finish_for_exit(a);
    const long result = next(number, a, b, c, d, e, f);
    if (result == 0 && is_plain_fork(number, a)) restart_after_fork();
    return result;
}

bool is_watched(long number, long a, long b) noexcept {
    constexpr long kWatched[] = {SYS_execve,      SYS_execveat,   SYS_rt_sigprocmask, SYS_rt_sigaction,
                                 SYS_sigaltstack, SYS_exit_group, SYS_exit,           SYS_rt_sigtimedwait};
    if (number == SYS_futex) return is_futex_wait(b);
    return std::ranges::count(kWatched, number) > 0 || is_plain_fork(number, a) || is_guarded_call(number);
}

}  // namespace

STROBO_WRAP(long, syscall, long number, long a, long b, long c, long d, long e, long f) {
    // Allocators call this as they start, when dlsym would call them back.
    if (symbol_syscall.address == nullptr) return as_libc_result(raw_call(number, a, b, c, d, e, f));
    if (is_descriptor_call(number)) return make_descriptor_call(number, a, b, c, d, e, f, next_syscall());
    if (!this_process.is_profiled() || !is_watched(number, a, b)) return next_syscall()(number, a, b, c, d, e, f);
    return make_watched_call(number, a, b, c, d, e, f, next_syscall());
}

}  // namespace strobo::collector

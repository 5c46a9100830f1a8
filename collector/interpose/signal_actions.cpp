// Every libc call that sets or reads a signal's action, or the stack that it runs on.

#include <cerrno>

#include "collector/interpose/next_symbol.h"
#include "collector/interpose/results.h"
#include "collector/signals/actions.h"
#include "collector/signals/mask.h"
#include "collector/signals/signal_stack.h"
#include "collector/system/this_process.h"

namespace strobo::collector {

STROBO_WRAP(int, sigaction, int number, const struct sigaction* action, struct sigaction* before) {
    return change_program_action(number, action, before, next_sigaction());
}

STROBO_WRAP(int, __sigaction, int number, const struct sigaction* action, struct sigaction* before) {
    return change_program_action(number, action, before, next___sigaction());
}

STROBO_EXPORT(int, sigaltstack, const stack_t* stack, stack_t* before) {
    return static_cast<int>(as_libc_result(change_program_signal_stack(stack, before)));
}

namespace {

constexpr int kBsdFlags = SA_RESTART;
constexpr auto kSystemVFlags = static_cast<int>(SA_RESETHAND | SA_NODEFER);

bool is_kept_apart(int number) noexcept { return number == sample_signal && this_process.is_profiled(); }

sighandler_t set_sample_signal_handler(sighandler_t handler, int flags) noexcept {
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    if (flags == kBsdFlags) bits_of(action.sa_mask) = sample_bit;
    struct sigaction before {};
    wrap_sigaction(sample_signal, &action, &before);
    return before.sa_handler;
}

}  // namespace

#define STROBO_SET_HANDLER(name, flags)                                              \
    STROBO_WRAP(sighandler_t, name, int number, sighandler_t handler) {              \
        if (is_kept_apart(number)) return set_sample_signal_handler(handler, flags); \
        return program_handler(number, next_##name()(number, handler));              \
    }

STROBO_SET_HANDLER(signal, kBsdFlags)
STROBO_SET_HANDLER(bsd_signal, kBsdFlags)
STROBO_SET_HANDLER(ssignal, kBsdFlags)
STROBO_SET_HANDLER(sysv_signal, kSystemVFlags)
STROBO_SET_HANDLER(__sysv_signal, kSystemVFlags)

STROBO_WRAP(sighandler_t, sigset, int number, sighandler_t handler) {
    if (!is_kept_apart(number)) return program_handler(number, next_sigset()(number, handler));
    struct sigaction before {};
    wrap_sigaction(number, nullptr, &before);
    if (handler != SIG_HOLD && set_sample_signal_handler(handler, 0) == SIG_ERR) return SIG_ERR;
    SignalSet mask = 0;
    change_program_mask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &sample_bit, &mask);
    return (mask & sample_bit) != 0 ? SIG_HOLD : before.sa_handler;
}

STROBO_WRAP(int, sigignore, int number) {
    if (!is_kept_apart(number)) return next_sigignore()(number);
    set_sample_signal_handler(SIG_IGN, 0);
    return 0;
}

STROBO_WRAP(int, siginterrupt, int number, int interrupts) {
    if (!is_kept_apart(number)) return next_siginterrupt()(number, interrupts);
    struct sigaction action {};
    wrap_sigaction(number, nullptr, &action);
    action.sa_flags = interrupts != 0 ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return wrap_sigaction(number, &action, nullptr);
}

}  // namespace strobo::collector

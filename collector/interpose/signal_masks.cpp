// Every libc call that sets or reads the signal mask, or waits for a signal.

#include <ucontext.h>

#include "collector/interpose/next_symbol.h"
#include "collector/interpose/results.h"
#include "collector/sampling/wait_scope.h"
#include "collector/signals/mask.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

long change_mask_as_libc(int how, const sigset_t* set, sigset_t* before) noexcept {
    // libc keeps two signals for itself, and never lets them be blocked.
    const SignalSet bits = set != nullptr ? bits_of(*set) & ~(signal_bit(32) | signal_bit(33)) : 0;
    return change_program_mask(how, set != nullptr ? &bits : nullptr, reinterpret_cast<SignalSet*>(before));
}

int change_short_mask(int how, int bits) noexcept {
    sigset_t set{};
    bits_of(set) = static_cast<unsigned>(bits);
    change_mask_as_libc(how, &set, &set);
    return static_cast<int>(bits_of(set));
}

/// A clock's signal is pending only behind a parked one, and is never for the program.
template <typename Take>
int take_program_signal(siginfo_t* info, Take take) {
    siginfo_t own{};
    if (info == nullptr) info = &own;
    int number = take(info);
    while (number == sample_signal && is_from_sample_clock(*info)) number = take(info);
    if (number == sample_signal) end_real_block();
    return number;
}

bool blocks_sampling(const ucontext_t* context) noexcept {
    return this_process.is_profiled() && (bits_of(context->uc_sigmask) & sample_bit) != 0;
}

template <typename Switch>
[[gnu::noinline]] int switch_with_sampling(const ucontext_t* context, Switch switch_to) {
    ucontext_t open = *context;
    bits_of(open.uc_sigmask) &= ~sample_bit;
    return switch_to(&open);
}

}  // namespace

STROBO_WRAP(int, sigprocmask, int how, const sigset_t* set, sigset_t* before) {
    if (!this_process.is_profiled()) return next_sigprocmask()(how, set, before);
    return static_cast<int>(as_libc_result(change_mask_as_libc(how, set, before)));
}

STROBO_WRAP(int, pthread_sigmask, int how, const sigset_t* set, sigset_t* before) {
    if (!this_process.is_profiled()) return next_pthread_sigmask()(how, set, before);
    return static_cast<int>(-change_mask_as_libc(how, set, before));
}

STROBO_EXPORT(int, sigblock, int bits) { return change_short_mask(SIG_BLOCK, bits); }
STROBO_EXPORT(int, sigsetmask, int bits) { return change_short_mask(SIG_SETMASK, bits); }
STROBO_EXPORT(int, siggetmask, void) { return change_short_mask(SIG_BLOCK, 0); }

STROBO_WRAP(int, sighold, int number) {
    if (number != sample_signal) return next_sighold()(number);
    return static_cast<int>(change_program_mask(SIG_BLOCK, &sample_bit, nullptr));
}

STROBO_WRAP(int, sigrelse, int number) {
    if (number != sample_signal) return next_sigrelse()(number);
    return static_cast<int>(change_program_mask(SIG_UNBLOCK, &sample_bit, nullptr));
}

STROBO_WRAP(int, setcontext, const ucontext_t* context) {
    return blocks_sampling(context) ? switch_with_sampling(context, next_setcontext()) : next_setcontext()(context);
}

STROBO_WRAP(int, swapcontext, ucontext_t* saved, const ucontext_t* context) {
    if (!blocks_sampling(context)) return next_swapcontext()(saved, context);
    return switch_with_sampling(context, [=](const ucontext_t* open) { return next_swapcontext()(saved, open); });
}

STROBO_WRAP(int, sigsuspend, const sigset_t* mask) {
    const WaitScope wait(next_sigsuspend());
    const TemporaryMask temporary(mask);
    return next_sigsuspend()(mask);
}

STROBO_WRAP(int, __xpg_sigpause, int number) {
    if (number != sample_signal) return next___xpg_sigpause()(number);
    sigset_t mask{};
    change_mask_as_libc(SIG_BLOCK, nullptr, &mask);
    bits_of(mask) &= ~sample_bit;
    return wrap_sigsuspend(&mask);
}

STROBO_WRAP(int, sigtimedwait, const sigset_t* set, siginfo_t* info, const timespec* limit) {
    const WaitScope wait(next_sigtimedwait());
    return take_program_signal(info, [&](siginfo_t* taken) { return next_sigtimedwait()(set, taken, limit); });
}

STROBO_WRAP(int, sigwaitinfo, const sigset_t* set, siginfo_t* info) {
    const WaitScope wait(next_sigwaitinfo());
    return take_program_signal(info, [&](siginfo_t* taken) { return next_sigwaitinfo()(set, taken); });
}

STROBO_WRAP(int, sigwait, const sigset_t* set, int* number) {
    const WaitScope wait(next_sigwait());
    if ((read_or_zero<SignalSet>(address_of(set)) & sample_bit) == 0) return next_sigwait()(set, number);
    for (;;) {
        const int taken = take_program_signal(nullptr, [&](siginfo_t* info) { return next_sigwaitinfo()(set, info); });
        if (taken > 0) *number = taken;
        if (taken > 0 || errno != EINTR) return taken > 0 ? 0 : errno;
    }
}

}  // namespace strobo::collector

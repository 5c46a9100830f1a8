#include "collector/signals/mask.h"

#include <bit>
#include <cerrno>
#include <initializer_list>
#include <utility>

#include "collector/sampling/sample_clock.h"
#include "collector/system/libc.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

/// The kernel and libc drop these from any mask, and ours is not part of the comparison.
SignalSet ignored_bits() noexcept {
    return signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(32) | signal_bit(33) | sample_bit;
}

/// Masks also change without passing through us: as a handler starts or returns, and in siglongjmp. So the program's
/// belief is kept with the rest of the mask that it went with, and is recognised by that.
struct Belief {
    SignalSet rest;
    bool blocked;
};

struct MaskView {
    Belief current, previous;
    bool ever_blocked;
    bool really_blocked;
    bool temporarily_open;
};
constinit thread_local MaskView mask_view{};

void believe(Belief belief) noexcept {
    mask_view.previous = mask_view.current;
    mask_view.current = belief;
    mask_view.ever_blocked |= belief.blocked;
}

void begin_real_block() noexcept {
    if (!std::exchange(mask_view.really_blocked, true)) on_real_block(true);
}

void make_pending(const siginfo_t& info) noexcept {
    // Only a signal to the caller's own id may keep its sender. Without "tg" it still goes to the whole process.
    const long tid = raw_call(SYS_gettid);
    if (info.si_code == SI_TKILL) {
        raw_call(SYS_rt_tgsigqueueinfo, raw_call(SYS_getpid), tid, sample_signal, &info);
    } else {
        raw_call(SYS_rt_sigqueueinfo, tid, sample_signal, &info);
    }
}

/// A clock can fire between the start of the handler and its own stop. The kernel keeps one pending signal of a number,
/// so the clock's would take the place of the program's.
void drop_pending_samples() noexcept {
    constexpr timespec kNoWait{};
    siginfo_t pending{};
    while (raw_call(SYS_rt_sigtimedwait, &sample_bit, &pending, &kNoWait, sizeof sample_bit) == sample_signal) {
        if (!is_from_sample_clock(pending)) return make_pending(pending);
    }
}

SignalSet mask_after(int how, SignalSet before, SignalSet set) noexcept {
    if (how == SIG_SETMASK) return set;
    return how == SIG_BLOCK ? before | set : before & ~set;
}

/// Through libc, so that a sample taken in the program's own system call does not land in our code.
long call_sigprocmask(int how, const SignalSet* set, SignalSet* before) noexcept {
    // libc would take its own two signals out, and an idle collector has not looked for it.
    if (libc.sigprocmask == nullptr || (set != nullptr && (*set & (signal_bit(32) | signal_bit(33))) != 0))
        return raw_call(SYS_rt_sigprocmask, how, set, before, sizeof *set);
    const int saved_errno = errno;
    const int result =
        libc.sigprocmask(how, reinterpret_cast<const sigset_t*>(set), reinterpret_cast<sigset_t*>(before));
    return result == 0 ? 0 : -std::exchange(errno, saved_errno);
}

}  // namespace

bool program_blocks_sample_signal(SignalSet real_mask) noexcept {
    if (mask_view.temporarily_open) return false;
    if ((real_mask & sample_bit) != 0) return true;
    const SignalSet rest = real_mask & ~ignored_bits();
    for (const Belief& belief : {mask_view.current, mask_view.previous}) {
        if (belief.rest == rest) return belief.blocked;
    }
    constexpr int kNearlyAll = 48;
    const bool only_added = (rest & mask_view.current.rest) == mask_view.current.rest;
    return std::popcount(rest) >= kNearlyAll || (mask_view.current.blocked && only_added);
}

bool program_blocks_sample_signal() noexcept {
    return mask_view.ever_blocked && program_blocks_sample_signal(change_real_mask(SIG_BLOCK, 0));
}

void adopt_mask(bool inherited) noexcept {
    const SignalSet real = change_real_mask(SIG_UNBLOCK, sample_bit);
    const Belief belief{real & ~ignored_bits(), inherited || (real & sample_bit) != 0};
    mask_view = {belief, belief, belief.blocked};
}

long change_program_mask(int how, const SignalSet* set, SignalSet* before) noexcept {
    SignalSet own_before = 0;
    if (before == nullptr) before = &own_before;
    const SignalSet wanted = set != nullptr ? *set : 0;
    const SignalSet real = how == SIG_UNBLOCK || mask_view.really_blocked ? wanted : wanted & ~sample_bit;
    const long result = call_sigprocmask(how, set != nullptr ? &real : nullptr, before);
    if (result != 0) return result;
    if (program_blocks_sample_signal(*before)) *before |= sample_bit;
    if (set == nullptr) return 0;

    const SignalSet after = mask_after(how, *before, wanted);
    const Belief belief{after & ~ignored_bits(), (after & sample_bit) != 0};
    if ((belief.blocked || mask_view.current.blocked) && !this_process.is_caller()) {
        if (belief.blocked) change_real_mask(SIG_BLOCK, sample_bit);
        return 0;
    }
    if (belief.rest != mask_view.current.rest || belief.blocked != mask_view.current.blocked) believe(belief);
    if (!belief.blocked) end_real_block();
    return 0;
}

long change_program_mask_for_real(int how, const SignalSet* set, SignalSet* before) noexcept {
    const bool blocks = (how == SIG_BLOCK || how == SIG_SETMASK) && set != nullptr && (*set & sample_bit) != 0;
    if (blocks && !mask_view.current.blocked && this_process.is_caller()) begin_real_block();
    return change_program_mask(how, set, before);
}

void park_signal(const siginfo_t& info, ucontext_t& context) noexcept {
    if (this_process.is_caller()) begin_real_block();
    bits_of(context.uc_sigmask) |= sample_bit;
    drop_pending_samples();
    make_pending(info);
}

void end_real_block() noexcept {
    if (!std::exchange(mask_view.really_blocked, false)) return;
    on_real_block(false);
    change_real_mask(SIG_UNBLOCK, sample_bit);
}

TemporaryMask::TemporaryMask(const sigset_t* mask) noexcept : outer_(mask_view.temporarily_open) {
    if (mask != nullptr && mask_view.current.blocked && is_readable(address_of(mask)))
        mask_view.temporarily_open = (bits_of(*mask) & sample_bit) == 0;
}

TemporaryMask::~TemporaryMask() {
    const bool was_open = mask_view.temporarily_open;
    mask_view.temporarily_open = outer_;
    if (was_open) end_real_block();
}

}  // namespace strobo::collector

#include "collector/signals/actions.h"

#include <atomic>
#include <cerrno>
#include <cstring>

#include "collector/signals/mask.h"
#include "collector/signals/signal_stack.h"
#include "collector/system/fallbacks.h"
#include "collector/system/file.h"
#include "collector/system/libc.h"
#include "collector/system/own_stack.h"
#include "collector/system/this_process.h"
#include "collector/unwind/image.h"

namespace strobo::collector {
namespace {

using FullHandler = void (*)(int, siginfo_t*, void*);

SampleHandler sample_handler;

/// The program's action for our signal. A reader may be using one copy while the other is written.
struct sigaction sample_signal_actions[2];
std::atomic<unsigned> sample_signal_version;

/// How the kernel's action for one of the other signals differs from the program's.
struct AlteredAction {
    std::atomic<FullHandler> relayed;  ///< What `relay` calls.
    std::atomic<FullHandler> known_not_go;
    FullHandler handler;
    bool takes_info;
    bool masks_sample_signal;
};
constinit AlteredAction altered_actions[NSIG]{};
/// Handlers from before the start need the same changes as later ones. A sanitizer may set these past the wrappers.
constinit std::atomic<SignalSet> set_before_start{signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGFPE) |
                                                  signal_bit(SIGILL) | signal_bit(SIGABRT)};

bool is_function(const struct sigaction& action) noexcept {
    return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void install_disposition(int number, sighandler_t disposition) noexcept {
    struct sigaction action {};
    action.sa_handler = disposition;
    libc.sigaction(number, &action, nullptr);
}

/// Enters the program's handler on the stack that the kernel would have chosen.
void enter_handler(const Delivery& delivery, FullHandler handler, bool wants_signal_stack) noexcept {
    if (const uintptr_t top = rightful_stack_top(delivery, wants_signal_stack); top != 0) {
        std::atomic<FullHandler>& known = altered_actions[delivery.number].known_not_go;
        // Go asks the kernel for the signal stack, and aborts if its handler runs on any other.
        if (known == handler || !is_go_code(reinterpret_cast<uintptr_t>(handler))) {
            known = handler;
            // The stack has overflowed, and the kernel would have ended the process. The same fault now does.
            const uintptr_t bottom = top - (delivery.frame_end - address_of(delivery.context));
            if (delivery.number == SIGSEGV && !is_confined && !is_readable(bottom))
                return install_disposition(SIGSEGV, SIG_DFL);
            deliver_on_stack(delivery, reinterpret_cast<void*>(handler), top);
        }
    }
    replace_disarmed_signal_stack(*delivery.context);
    handler(delivery.number, delivery.info, delivery.context);
}

/// Stands in for each handler that asks for a signal stack.
void relay(int number, siginfo_t* info, void* context) noexcept {
    const Delivery delivery{number, info, static_cast<ucontext_t*>(context), own_stack.end,
                            __builtin_return_address(0)};
    enter_handler(delivery, altered_actions[number].relayed, true);
}

void on_sample_signal(int number, siginfo_t* info, void* context) noexcept;

void install_sample_action() noexcept {
    const struct sigaction& theirs = sample_signal_actions[sample_signal_version % 2];
    struct sigaction ours {};
    ours.sa_sigaction = on_sample_signal;
    ours.sa_flags = SA_SIGINFO | (uses_own_signal_stack() ? SA_ONSTACK : 0) |
                    (is_function(theirs) ? theirs.sa_flags & SA_RESTART : SA_RESTART);
    bits_of(ours.sa_mask) = ~SignalSet{0};
    libc.sigaction(sample_signal, &ours, nullptr);
}

void set_sample_signal_action(const struct sigaction& action) noexcept {
    const unsigned version = sample_signal_version + 1;
    sample_signal_actions[version % 2] = action;
    sample_signal_version = version;
    install_sample_action();
}

bool sample_action_is_installed() noexcept {
    struct sigaction real {};
    return libc.sigaction(sample_signal, nullptr, &real) == 0 && real.sa_sigaction == on_sample_signal;
}

/// Does with a signal that is not from our clocks what the kernel would have done.
[[gnu::noinline]] void pass_to_program(const Delivery& delivery) noexcept {
    const SignalSet mask = bits_of(delivery.context->uc_sigmask);
    if (program_blocks_sample_signal(mask)) return park_signal(*delivery.info, *delivery.context);
    const struct sigaction action = sample_signal_actions[sample_signal_version % 2];
    if (action.sa_handler == SIG_IGN) return;
    if (action.sa_handler == SIG_DFL) {
        install_disposition(sample_signal, SIG_DFL);
        raw_call(SYS_tgkill, raw_call(SYS_getpid), raw_call(SYS_gettid), sample_signal);
        change_real_mask(SIG_UNBLOCK, sample_bit);
        return;
    }
    if ((action.sa_flags & SA_RESETHAND) != 0) set_sample_signal_action({});
    const SignalSet deferred = (action.sa_flags & SA_NODEFER) != 0 ? 0 : sample_bit;
    change_real_mask(SIG_SETMASK, (mask & ~sample_bit) | bits_of(action.sa_mask) | deferred);
    enter_handler(delivery, action.sa_sigaction, (action.sa_flags & SA_ONSTACK) != 0);
}

void on_sample_signal(int number, siginfo_t* info, void* context) noexcept {
    auto* interrupted = static_cast<ucontext_t*>(context);
    if (sample_handler(*info, *interrupted)) return;
    pass_to_program({number, info, interrupted, own_stack.end, __builtin_return_address(0)});
}

int change_sample_signal_action(const struct sigaction* action, struct sigaction* before) noexcept {
    struct sigaction earlier = sample_signal_actions[sample_signal_version % 2];
    if (!this_process.is_caller()) {
        struct sigaction real {};
        libc.sigaction(sample_signal, action, &real);
        if (real.sa_sigaction != on_sample_signal) earlier = real;
    } else if (action != nullptr) {
        set_sample_signal_action(*action);
    }
    if (before != nullptr) *before = earlier;
    return 0;
}

}  // namespace

void choose_sample_signal(const FileAccess& access) noexcept {
    char buffer[512];
    const std::string_view status = File(access, "/proc/self/status", O_RDONLY).read_at(0, buffer);
    const bool is_traced =
        status.find("TracerPid:") != std::string_view::npos && status.find("TracerPid:\t0\n") == std::string_view::npos;
    if (!is_traced && !fallbacks.signal) return;
    sample_signal = SIGVTALRM;
    sample_bit = signal_bit(SIGVTALRM);
}

void take_sample_signal(SampleHandler handler) noexcept {
    sample_handler = handler;
    struct sigaction theirs {};
    libc.sigaction(sample_signal, nullptr, &theirs);
    set_sample_signal_action(theirs);
    for (int number = 1; number < NSIG; ++number) {
        if ((set_before_start & signal_bit(number)) != 0 && libc.sigaction(number, nullptr, &theirs) == 0 &&
            is_function(theirs))
            change_program_action(number, &theirs, nullptr, libc.sigaction);
    }
}

int change_program_action(int number, const struct sigaction* action, struct sigaction* before,
                          SetAction next) noexcept {
    if (number <= 0 || number >= NSIG) return next(number, action, before);
    if (!this_process.is_profiled()) {
        if (action != nullptr && number != sample_signal) set_before_start |= signal_bit(number);
        return next(number, action, before);
    }
    if (number == sample_signal) return change_sample_signal_action(action, before);

    AlteredAction& altered = altered_actions[number];
    const FullHandler was_relayed = altered.relayed;
    const FullHandler had_handler = altered.handler;
    const bool took_info = altered.takes_info;
    const bool masked_sample_signal = altered.masks_sample_signal;
    struct sigaction real {};
    if (action != nullptr && this_process.is_caller()) {
        real = *action;
        action = &real;
        altered.handler = real.sa_sigaction;
        altered.masks_sample_signal = (bits_of(real.sa_mask) & sample_bit) != 0;
        bits_of(real.sa_mask) &= ~sample_bit;
        if (is_function(real) && (real.sa_flags & SA_ONSTACK) != 0 && real.sa_sigaction != relay) {
            altered.relayed = real.sa_sigaction;
            altered.takes_info = (real.sa_flags & SA_SIGINFO) != 0;
            real.sa_sigaction = relay;
            real.sa_flags |= SA_SIGINFO;
            // The program's signal stack may have no room for a sample.
            if (!uses_own_signal_stack()) bits_of(real.sa_mask) |= sample_bit;
        }
    }
    const int result = next(number, action, before);
    if (result != 0 || before == nullptr) return result;
    if (before->sa_sigaction == relay) {
        before->sa_sigaction = was_relayed;
        bits_of(before->sa_mask) &= ~sample_bit;
        if (!took_info) before->sa_flags &= ~SA_SIGINFO;
    }
    if (masked_sample_signal && before->sa_sigaction == had_handler) bits_of(before->sa_mask) |= sample_bit;
    return 0;
}

sighandler_t program_handler(int number, sighandler_t real) noexcept {
    if (reinterpret_cast<void*>(real) != reinterpret_cast<void*>(relay)) return real;
    return reinterpret_cast<sighandler_t>(reinterpret_cast<void*>(altered_actions[number].relayed.load()));
}

const ucontext_t& place_before_deliveries(const ucontext_t& context) noexcept {
    const ucontext_t* place = &context;
    for (FreshDelivery fresh; (fresh = fresh_delivery_in(*place)).number != 0; place = fresh.interrupted) {
        struct sigaction action {};
        if (libc.sigaction(fresh.number, nullptr, &action) != 0) break;
        // With SA_RESETHAND, the kernel has already forgotten the handler.
        if (action.sa_handler != SIG_DFL && reinterpret_cast<uintptr_t>(action.sa_handler) != registers_of(*place).pc)
            break;
    }
    return *place;
}

InheritableSignalState::InheritableSignalState() noexcept {
    if (!this_process.is_profiled() || is_confined) return;
    if (program_blocks_sample_signal()) blocked_ = (change_real_mask(SIG_BLOCK, sample_bit) & sample_bit) == 0;
    ignored_ = sample_signal_actions[sample_signal_version % 2].sa_handler == SIG_IGN && sample_action_is_installed();
    if (ignored_) install_disposition(sample_signal, SIG_IGN);
}

InheritableSignalState::~InheritableSignalState() {
    if (ignored_) install_sample_action();
    if (blocked_) change_real_mask(SIG_UNBLOCK, sample_bit);
}

}  // namespace strobo::collector

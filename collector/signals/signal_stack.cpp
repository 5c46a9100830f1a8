#include "collector/signals/signal_stack.h"

#include <cerrno>

#include "collector/system/own_stack.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr int kAutoDisarm = static_cast<int>(1U << 31);
/// The kernel's MINSIGSTKSZ. libc's is larger, and not a constant.
constexpr size_t kSmallestSignalStack = kHasLinkRegister ? 5120 : 2048;

struct ProgramSignalStack {
    AddressRange range;
    /// One that disarms itself needs the kernel's help, so it takes the place of ours.
    bool is_real;
};
constinit thread_local ProgramSignalStack program_stack{};

stack_t stack_of(AddressRange range) noexcept {
    return {pointer_to<void>(range.start), range.end == 0 ? SS_DISABLE : 0, range.end - range.start};
}

AddressRange range_of(const stack_t& stack) noexcept {
    if ((stack.ss_flags & SS_DISABLE) != 0) return {};
    return {address_of(stack.ss_sp), address_of(stack.ss_sp) + stack.ss_size};
}

}  // namespace

void adopt_signal_stack(AddressRange stack) noexcept {
    own_stack = stack;
    if (!uses_own_signal_stack()) {
        program_stack = {{}, true};
        return;
    }
    const stack_t ours = stack_of(stack);
    stack_t before = stack_of({});
    const bool replaced = raw_call(SYS_sigaltstack, &ours, &before) == 0;
    program_stack = {range_of(before), !replaced};
    if ((before.ss_flags & kAutoDisarm) != 0) change_program_signal_stack(&before, nullptr);
}

void give_back_signal_stack() noexcept {
    const stack_t theirs = stack_of(program_stack.range);
    if (!program_stack.is_real) raw_call(SYS_sigaltstack, &theirs, nullptr);
    own_stack = {};
    program_stack = {};
}

long change_program_signal_stack(const stack_t* stack, stack_t* before) noexcept {
    if (own_stack.end == 0 || program_stack.is_real) {
        const long result = raw_call(SYS_sigaltstack, stack, before);
        if (result == 0 && before != nullptr && own_stack.holds(address_of(before->ss_sp))) *before = stack_of({});
        const bool disabled = result == 0 && stack != nullptr && (stack->ss_flags & SS_DISABLE) != 0;
        if (disabled && own_stack.end != 0 && this_process.is_caller()) adopt_signal_stack(own_stack);
        return result;
    }
    // The kernel answers a bad pointer with an error, and so must we. It leaves our stack in `before` for now.
    if (stack != nullptr && !is_confined && !is_readable(address_of(stack))) return -EFAULT;
    const stack_t wanted = stack != nullptr ? *stack : stack_t{};
    if (stack != nullptr) stack = &wanted;
    if (const long refusal = before != nullptr ? raw_call(SYS_sigaltstack, nullptr, before) : 0) return refusal;
    stack_t current = stack_of(program_stack.range);
    const bool is_on_it = program_stack.range.holds(current_registers().sp);
    if (is_on_it) current.ss_flags = SS_ONSTACK;
    if (stack != nullptr) {
        const int mode = stack->ss_flags & ~kAutoDisarm;
        if (is_on_it) return -EPERM;
        if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
        if (mode != SS_DISABLE && stack->ss_size < kSmallestSignalStack) return -ENOMEM;
        if (this_process.is_caller()) {
            const bool disarms = mode != SS_DISABLE && mode != stack->ss_flags;
            const bool is_real = disarms && raw_call(SYS_sigaltstack, stack, nullptr) == 0;
            program_stack = {is_real ? AddressRange{} : range_of(*stack), is_real};
        }
    }
    if (before != nullptr) *before = current;
    return 0;
}

void replace_disarmed_signal_stack(const ucontext_t& context) noexcept {
    if ((context.uc_stack.ss_flags & kAutoDisarm) == 0 || own_stack.end == 0 || is_confined || !uses_own_signal_stack())
        return;
    const stack_t ours = stack_of(own_stack);
    raw_call(SYS_sigaltstack, &ours, nullptr);
}

uintptr_t rightful_stack_top(const Delivery& delivery, bool wants_signal_stack) noexcept {
    const uintptr_t interrupted = registers_of(*delivery.context).sp;
    if (!own_stack.holds(address_of(delivery.context)) || own_stack.holds(interrupted)) return 0;
    const AddressRange theirs = program_stack.range;
    if (!wants_signal_stack || theirs.end == 0 || theirs.holds(interrupted)) return interrupted - kRedZone;
    constexpr uintptr_t kAlignment = 64;
    const bool fits = theirs.end - theirs.start >= own_stack.end - address_of(delivery.context) + kAlignment;
    return fits ? theirs.end : 0;
}

}  // namespace strobo::collector

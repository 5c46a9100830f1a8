#ifdef __x86_64__
#include "tests/unit/unwind/stepping.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "tests/unit/unwind/walking.h"

namespace strobo::test {
namespace {

using namespace collector;

constexpr size_t kRoom = 256;

/// Nothing in the handler allocates, since the code being stepped may be in malloc.
struct Stepper {
    Unwinder unwinder;
    uintptr_t callers[kRoom];  ///< Outermost first, as an address inside each call.
    size_t depth;
    Registers before;
    size_t steps, exact, wrong;
    uintptr_t first_inexact, first_wrong;

    void follow_calls(const Registers& now) {
        constexpr uintptr_t kLongestInstruction = 15;
        const uintptr_t top = *pointer_to<uintptr_t>(now.sp);
        const bool has_pushed = now.sp == before.sp - sizeof top;
        if (has_pushed && top - before.pc - 1 < kLongestInstruction && now.pc != top) callers[depth++] = top - 1;
        if (now.sp > before.sp && now.pc == callers[depth - 1] + 1) --depth;
        before = now;
    }

    /// Whether each frame is the caller of the one before it, or after a gap, some outer caller.
    [[nodiscard]] bool is_true(std::span<const format::Frame> frames) const {
        size_t left = depth;
        bool after_gap = false;
        for (const format::Frame frame : frames) {
            const uintptr_t address = address_in(frame);
            while (after_gap && left > 0 && callers[left - 1] != address) --left;
            after_gap = address == kGap;
            if (!after_gap && (left == 0 || callers[--left] != address)) return false;
        }
        return true;
    }

    void check(const Registers& now) {
        format::Frame frames[kRoom];
        const Walk walk = unwinder.walk(now, frames);
        const bool has_all =
            walk.count == depth + 1 && std::count(frames, frames + walk.count, format::kElidedFrames) == 0;
        const bool is_right =
            address_in(frames[0]) == now.pc && is_true({frames + 1, walk.count - 1}) && (has_all || !walk.whole);
        ++steps;
        if (!is_right && wrong++ == 0) first_wrong = now.pc;
        if (is_right && walk.whole) ++exact;
        if (exact + 1 == steps && first_inexact == 0) first_inexact = now.pc;
    }
} stepper;

void on_trap(int /*number*/, siginfo_t* /*info*/, void* context) {
    const Registers now = registers_of(*static_cast<ucontext_t*>(context));
    stepper.follow_calls(now);
    stepper.check(now);
}

// Described exactly, unlike a push in inline assembly.
extern "C" void call_with_trap_flag(void (*job)(const void*), const void* argument);
asm(R"(
    .pushsection .text
call_with_trap_flag:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    xchg %rdi, %rsi
    pushf
    orq $0x100, (%rsp)
    popf
    nop
    call *%rsi
    pushf
    andq $~0x100, (%rsp)
    popf
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .popsection
)");

/// Leaves whole chains of frames behind, and in the rest of the space, single return addresses.
[[gnu::noinline]] void leave_stale_frames(int depth) {
    volatile uintptr_t room[7];
    for (auto& word : room) word = address_of(__builtin_return_address(0));
    if (depth > 0) leave_stale_frames(depth - 1);
}

[[gnu::noinline]] void step_through(const std::function<void()>& job) {
    const Stack outer = stack_here();
    stepper.depth = std::copy(outer.addresses.rbegin(), outer.addresses.rend(), stepper.callers) - stepper.callers;
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    action.sa_sigaction = [](int number, siginfo_t* info, void* context) {
        // The first trap is in call_with_trap_flag, which shows where this function called it.
        const uintptr_t fp = registers_of(*static_cast<ucontext_t*>(context)).fp;
        if (stepper.steps == 0) stepper.callers[stepper.depth - 1] = pointer_to<uintptr_t>(fp)[1] - 1;
        on_trap(number, info, context);
    };
    sigaction(SIGTRAP, &action, nullptr);
    leave_stale_frames(2000);
    call_with_trap_flag([](const void* function) { (*static_cast<const std::function<void()>*>(function))(); }, &job);
    signal(SIGTRAP, SIG_DFL);
}

std::string place_of(uintptr_t address) {
    Dl_info found{};
    if (address == 0 || dladdr(pointer_to<void>(address), &found) == 0) return address == 0 ? "" : "generated code";
    return fmt::format("{} at {:#x}, in {}", found.dli_fname, address - address_of(found.dli_fbase),
                       found.dli_sname != nullptr ? found.dli_sname : "?");
}

}  // namespace

Tally walk_at_every_instruction(const std::function<void()>& job) {
    static char handler_stack[256 * 1024];
    const stack_t alternate{handler_stack, 0, sizeof handler_stack};
    sigaltstack(&alternate, nullptr);
    stepper = {new_unwinder()};
    step_through(job);
    return {stepper.steps, stepper.exact, stepper.wrong, place_of(stepper.first_inexact),
            place_of(stepper.first_wrong)};
}

}  // namespace strobo::test
#endif

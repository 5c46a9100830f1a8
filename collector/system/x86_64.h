#pragma once
// Include architecture.h instead.

#include <ucontext.h>

#include <cstdint>

namespace strobo::collector {

constexpr uintptr_t kRedZone = 128;
constexpr bool kHasLinkRegister = false;
/// Where the ucontext lies above the stack pointer, in the trampoline that a handler returns to.
constexpr uintptr_t kSignalContextOffset = 0;
constexpr uintptr_t place_in_context(int index) noexcept {
    return offsetof(ucontext_t, uc_mcontext) + index * sizeof(greg_t);
}
/// Registers go by their DWARF numbers.
constexpr int kRegisterCount = 16, kSpRegister = 7, kFpRegister = 6, kExtraRegister = 3;
constexpr uintptr_t kPcInContext = place_in_context(REG_RIP);
constexpr uintptr_t register_in_context(int number) noexcept {
    constexpr int kFirstEight[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP};
    return place_in_context(number < 8 ? kFirstEight[number] : REG_R8 + number - 8);
}
constexpr uint16_t kSystemCallInstruction = 0x050f;
constexpr char kFirstLibcVersion[] = "GLIBC_2.2.5";
/// From this kernel on, a CPU timer's signal is raised on the way back to user mode, and interrupts no system call.
constexpr int kFirstKernelWithQuietTimers[] = {5, 10};

inline uintptr_t plain_code_address(uintptr_t address) noexcept { return address; }

inline Registers registers_of(const ucontext_t& context) noexcept {
    const auto at = [&](int index) { return static_cast<uintptr_t>(context.uc_mcontext.gregs[index]); };
    return {at(REG_RIP), at(REG_RSP), at(REG_RBP), at(REG_RBX), reinterpret_cast<uintptr_t>(&context)};
}

inline std::span<const std::byte> general_registers_of(const ucontext_t& context) noexcept {
    return std::as_bytes(std::span(context.uc_mcontext.gregs, REG_RSP));
}

/// Good for a walk until the calling function returns.
[[gnu::always_inline]] inline Registers current_registers() noexcept {
    Registers now{};
    asm volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3"
                 : "=a"(now.pc), "=c"(now.sp), "=d"(now.fp), "=S"(now.extra));
    return now;
}

/// Gives a made-up thread control block the caller's secrets. Before glibc 2.31, clock_gettime needs the second to
/// decode its pointer into the vDSO.
inline void copy_guards_to(uintptr_t* control_block) noexcept {
    uintptr_t stack_guard = 0;
    uintptr_t pointer_guard = 0;
    asm("mov %%fs:0x28, %0; mov %%fs:0x30, %1" : "=r"(stack_guard), "=r"(pointer_guard));
    control_block[0x28 / sizeof(uintptr_t)] = stack_guard;
    control_block[0x30 / sizeof(uintptr_t)] = pointer_guard;
}

}  // namespace strobo::collector

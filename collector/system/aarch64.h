#pragma once
// Include architecture.h instead.

#include <ucontext.h>

#include <csignal>
#include <cstdint>

namespace strobo::collector {

constexpr uintptr_t kRedZone = 0;
constexpr bool kHasLinkRegister = true;
/// Where the ucontext lies above the stack pointer, in the trampoline that a handler returns to.
constexpr uintptr_t kSignalContextOffset = sizeof(siginfo_t);
constexpr uintptr_t place_in_context(int index) noexcept {
    return offsetof(ucontext_t, uc_mcontext) + offsetof(mcontext_t, regs) + index * sizeof(uint64_t);
}
/// Registers go by their DWARF numbers. In a ucontext too, the stack pointer follows x30, and then the program counter.
constexpr int kRegisterCount = 32, kSpRegister = 31, kFpRegister = 29, kExtraRegister = 30;
constexpr uintptr_t kPcInContext = place_in_context(32);
constexpr uintptr_t register_in_context(int number) noexcept { return place_in_context(number); }
constexpr uint32_t kSystemCallInstruction = 0xd4000001;
constexpr char kFirstLibcVersion[] = "GLIBC_2.17";
/// From this kernel on, a CPU timer's signal is raised on the way back to user mode, and interrupts no system call.
constexpr int kFirstKernelWithQuietTimers[] = {5, 16};

/// Pointer authentication signs return addresses in their top bits.
inline uintptr_t plain_code_address(uintptr_t address) noexcept { return address & ((uintptr_t{1} << 48) - 1); }

inline Registers registers_of(const ucontext_t& context) noexcept {
    const mcontext_t& machine = context.uc_mcontext;
    return {machine.pc, machine.sp, machine.regs[29], machine.regs[30], reinterpret_cast<uintptr_t>(&context)};
}

inline std::span<const std::byte> general_registers_of(const ucontext_t& context) noexcept {
    return std::as_bytes(std::span(context.uc_mcontext.regs));
}

/// Good for a walk until the calling function returns.
[[gnu::always_inline]] inline Registers current_registers() noexcept {
    Registers now{};
    asm volatile("adr %0, .; mov %1, sp; mov %2, x29; mov %3, x30"
                 : "=&r"(now.pc), "=&r"(now.sp), "=&r"(now.fp), "=&r"(now.extra)
                 :
                 : "x30");  // Forces the prologue, which saves the return address, to come first.
    return now;
}

/// Here libc keeps its guards in global variables, and not in a thread's control block.
inline void copy_guards_to(uintptr_t* /*control_block*/) noexcept {}

}  // namespace strobo::collector

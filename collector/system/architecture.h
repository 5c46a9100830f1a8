#pragma once
// What differs between processors. All of it is signal-safe.

#include <ucontext.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <span>

#include "collector/system/text.h"

namespace strobo::collector {

/// What a stack walk needs. `extra` is rbx on x86-64, where the loader finds frames by it, and lr on aarch64.
struct Registers {
    uintptr_t pc, sp, fp, extra;
    uintptr_t context;  ///< The address of a ucontext that has the other registers, or 0.
};

}  // namespace strobo::collector

#if defined(__x86_64__)
#include "collector/system/x86_64.h"
#else
#include "collector/system/aarch64.h"
#endif

namespace strobo::collector {

/// Calls `job` with the stack pointer at `top`.
extern "C" void strobo_call_on_stack(void* argument, void (*job)(void*), void* top) noexcept;

/// A signal that the kernel has just delivered, and has built a frame for that ends at `frame_end`.
struct Delivery {
    int number;
    siginfo_t* info;
    ucontext_t* context;
    uintptr_t frame_end;
    void* restorer;
};

/// Copies the signal's frame to just below `top` and enters `handler` there, as if the kernel had chosen that stack.
[[noreturn]] void deliver_on_stack(const Delivery& delivery, void* handler, uintptr_t top) noexcept;

/// A signal whose handler seems not to have begun, by its registers.
struct FreshDelivery {
    int number = 0;  ///< 0 for none.
    const ucontext_t* interrupted = nullptr;
};
FreshDelivery fresh_delivery_in(const ucontext_t& context) noexcept;

enum class KnownCode : uint8_t {
    other,
    signal_return,    ///< The trampoline that a handler returns to.
    frameless,        ///< The return address is still in the link register, as in a PLT entry.
    goroutine_start,  ///< What a goroutine's first function returns to, though it was not called from there.
};

/// Recognises the instructions at `address`, which may also be a return address less one. Checks its reads.
KnownCode recognise_code(uintptr_t address) noexcept;

/// A client request, which does nothing unless valgrind runs the program.
enum class ValgrindRequest : uintptr_t { is_running = 0x1001, register_stack = 0x1501, deregister_stack = 0x1502 };
uintptr_t ask_valgrind(ValgrindRequest kind, uintptr_t first = 0, uintptr_t second = 0) noexcept;

using CpuModel = Text<64>;
CpuModel cpu_model() noexcept;

/// The address that the first function of a makecontext fiber returns to. Not signal-safe.
uintptr_t fiber_start_address() noexcept;

}  // namespace strobo::collector

#pragma once
// The kernel knows only our signal stack, so that no sample ever lands on the program's. All of it is signal-safe.

#include "collector/system/architecture.h"
#include "collector/system/memory.h"

namespace strobo::collector {

/// False under valgrind, which loses track of a thread's stack when it comes back from a signal stack after a switch of
/// threads, and then finds errors in the program. Samples there start on the stack that they interrupt.
inline bool uses_own_signal_stack() noexcept { return ask_valgrind(ValgrindRequest::is_running) == 0; }

/// Makes `stack` the calling thread's own stack and signal stack, and remembers the program's.
void adopt_signal_stack(AddressRange stack) noexcept;
void give_back_signal_stack() noexcept;

/// As the system call: returns 0 or -errno.
long change_program_signal_stack(const stack_t* stack, stack_t* before) noexcept;

/// For the start of a handler. If its signal has disarmed the program's stack, ours stands in until it returns.
void replace_disarmed_signal_stack(const ucontext_t& context) noexcept;

/// Where the kernel would have built the frame of a signal that it has built at the top of our stack.
/// 0 if the frame is elsewhere, or should stay.
uintptr_t rightful_stack_top(const Delivery& delivery, bool wants_signal_stack) noexcept;

}  // namespace strobo::collector

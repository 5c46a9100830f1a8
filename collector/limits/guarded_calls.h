#pragma once
// System calls by which a program takes away something that the collector relies on: its rights, its root, its
// descriptors or its system calls. Each is surrounded with what keeps the program and the profile safe.
// All of it is signal-safe.

#include <array>

namespace strobo::collector {

/// A call as the program made it, through libc's function or through syscall().
struct GuardedCall {
    long number;
    std::array<long, 6> words;  ///< Its arguments, as the system call has them.
    long (*next)(long, long, long, long, long, long, long);
    bool passes_number;  ///< `next` is syscall() itself.

    /// Gives -1 on failure.
    [[nodiscard]] long make() const noexcept;
};

bool is_guarded_call(long number) noexcept;
long make_guarded_call(const GuardedCall& call) noexcept;

}  // namespace strobo::collector

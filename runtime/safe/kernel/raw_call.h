#pragma once
// System calls that bypass libc. Its wrappers set errno, can be cancellation points, and can be interposed.

#include <sys/syscall.h>

#include <cstddef>
#include <type_traits>

namespace strobo {
namespace detail {

template <typename Argument>
inline long register_value(Argument argument) noexcept {
    if constexpr (std::is_null_pointer_v<Argument>) {
        return 0;
    } else if constexpr (std::is_pointer_v<Argument>) {
        return reinterpret_cast<long>(argument);
    } else {
        return static_cast<long>(argument);
    }
}

inline long enter_kernel(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0, long f = 0) noexcept {
#if defined(__x86_64__)
    register long r10 asm("r10") = d;
    register long r8 asm("r8") = e;
    register long r9 asm("r9") = f;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 asm("x8") = number;
    register long x0 asm("x0") = a;
    register long x1 asm("x1") = b;
    register long x2 asm("x2") = c;
    register long x3 asm("x3") = d;
    register long x4 asm("x4") = e;
    register long x5 asm("x5") = f;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
#error "strobo runs on x86-64 and aarch64"
#endif
}

}  // namespace detail

/// Linux 5.9's, which older headers lack.
constexpr long kCloseRange = 436;

/// Hears of each call below that /proc/PID/io counts, so that the collector can tell its own I/O from the program's.
inline void (*on_own_transfer)(long number, long result) noexcept = nullptr;

/// Returns the kernel's result, which is -errno on failure. Signal-safe, and leaves errno alone.
template <typename... Arguments>
inline long raw_call(long number, Arguments... arguments) noexcept {
    const long result = detail::enter_kernel(number, detail::register_value(arguments)...);
    const bool transfers = number == SYS_read || number == SYS_pread64 || number == SYS_write ||
                           number == SYS_pwrite64 || number == SYS_sendfile;
    if (transfers && on_own_transfer != nullptr) on_own_transfer(number, result);
    return result;
}

/// Tells an error from the address that a call such as mmap returns.
constexpr bool call_failed(long result) noexcept { return result < 0 && result > -4096; }

}  // namespace strobo

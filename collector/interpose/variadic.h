#pragma once
// A wrapper of printf or scanf can pass its arguments on only as a va_list, and so to another function. That is right
// only if both are libc's. Otherwise it has to step aside with every argument in its place, which takes a jump.

#include <cstdarg>

#include "collector/files/stream_calls.h"
#include "collector/interpose/next_symbol.h"

namespace strobo::collector {

/// Where the exported name jumps to.
struct alignas(32) VariadicRoute {
    void* target;
    NextSymbol* next;
    NextSymbol* with_list;

    /// Leads past our wrapper if either function is another library's. False if it does.
    bool choose() noexcept;
};

void choose_variadic_routes() noexcept;
inline constinit std::atomic<bool> routes_are_chosen{false};

/// For a call that came before that, and finds that it should have gone past the wrapper. It copies the
/// arguments in registers, and the first few on the stack. `named` are all that precede the list.
int forward_copied_arguments(void* function, std::span<const long> named, va_list rest);

template <typename... Arguments>
std::array<long, sizeof...(Arguments)> words_of(Arguments... arguments) noexcept {
    return {detail::register_value(arguments)...};
}

}  // namespace strobo::collector

#if defined(__x86_64__)
#define STROBO_JUMP_THROUGH(place) "endbr64\n jmp *" place "(%rip)\n"
#else
#define STROBO_JUMP_THROUGH(place) "hint 34\n adrp x16, " place "\n ldr x16, [x16, #:lo12:" place "]\n br x16\n"
#endif

#define STROBO_EXPORT_JUMP(name)                                                                                     \
    asm(".pushsection .text\n .balign 16\n .globl " name "\n .type " name ", %function\n" name                       \
        ":\n .cfi_startproc\n" STROBO_JUMP_THROUGH("strobo_route_" name) " .cfi_endproc\n .size " name ", . - " name \
                                                                         "\n .popsection");
#define STROBO_UNPACK(...) __VA_ARGS__

/// Wraps `name`, and `list_name`, which takes a va_list instead. `watch(function, target, call)` makes either call. The
/// two lists are in brackets, and end with the format, `text`.
#define STROBO_WRAP_FORMATTED(name, list_name, watch, target, parameters, arguments)                      \
    STROBO_WRAP(int, list_name, STROBO_UNPACK parameters, va_list rest) {                                 \
        const auto next = next_##list_name();                                                             \
        return watch(code_of(next), target, [&] { return next(STROBO_UNPACK arguments, rest); });         \
    }                                                                                                     \
    STROBO_NEXT(name, name, nullptr, nullptr, int, void)                                                  \
    int variadic_##name(STROBO_UNPACK parameters, ...);                                                   \
    [[gnu::section("strobo_routes"), gnu::used]] VariadicRoute route_##name asm("strobo_route_" #name){   \
        reinterpret_cast<void*>(&variadic_##name), &symbol_##name, &symbol_##list_name};                  \
    int variadic_##name(STROBO_UNPACK parameters, ...) {                                                  \
        va_list rest;                                                                                     \
        va_start(rest, text);                                                                             \
        const auto call = [&] { return next_##list_name()(STROBO_UNPACK arguments, rest); };              \
        const int result = routes_are_chosen.load(std::memory_order_relaxed) || route_##name.choose()     \
                               ? watch(code_of(next_##name()), target, call)                              \
                               : forward_copied_arguments(symbol_##name.get(), words_of arguments, rest); \
        va_end(rest);                                                                                     \
        return result;                                                                                    \
    }                                                                                                     \
    STROBO_EXPORT_JUMP(#name)

#include "collector/interpose/variadic.h"

#include <span>

namespace strobo::collector {

// The linker gives these to the ends of the section.
extern VariadicRoute first_route[] asm("__start_strobo_routes");
extern VariadicRoute end_of_routes[] asm("__stop_strobo_routes");

bool VariadicRoute::choose() noexcept {
    if (code_of_libc.end == 0) find_code_of_libc();
    if (code_of_libc.holds(address_of(next->get())) && code_of_libc.holds(address_of(with_list->get()))) return true;
    streams_are_interposed = true;
    std::atomic_ref(target).store(next->get());
    return false;
}

int forward_copied_arguments(void* function, std::span<const long> named, va_list rest) {
    double reals[8];
    long words[16];
    // Both come from the registers until those are used up, so the reals must not be taken from the stack.
    for (double& real : reals) real = va_arg(rest, double);
    for (long* word = std::ranges::copy(named, words).out; word != std::end(words); ++word) *word = va_arg(rest, long);
    const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = words;
    return reinterpret_cast<int (*)(long, ...)>(function)(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, reals[0],
                                                          reals[1], reals[2], reals[3], reals[4], reals[5], reals[6],
                                                          reals[7]);
}

void choose_variadic_routes() noexcept {
    for (VariadicRoute& route : std::span(first_route, end_of_routes)) route.choose();
    routes_are_chosen = true;
}

}  // namespace strobo::collector

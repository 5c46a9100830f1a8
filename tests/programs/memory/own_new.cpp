// A plugin with its own operator new, as some extensions of Python have.
#include <cstdlib>

static int calls;

[[gnu::noinline]] void* operator new(size_t bytes) { return ++calls, std::malloc(bytes); }
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, size_t) noexcept { std::free(block); }

extern "C" int calls_of_own_new() {
    int* volatile number = new int;
    delete number;
    __asm__ volatile("" : : "r"(&calls) : "memory");
    return calls;
}

#include "collector/memory/operator_calls.h"

#include <dlfcn.h>

#include <cerrno>

#include "collector/memory/block_calls.h"
#include "collector/memory/own_exports.h"
#include "collector/system/link_maps.h"

namespace strobo::memory {
namespace {

/// The arguments after the first are sizes, alignments and references, which all pass as words.
using Word = uintptr_t;

struct NextOperator {
    const char* name;
    std::atomic<void*> address;
    std::atomic<bool> is_allocators;
};

// clang-format off
#define STROBO_NEW_OPERATORS(X)                                                                  \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t) \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define STROBO_DELETE_OPERATORS(X)                                                               \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t)                         \
    X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t)                              \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t)                         \
    X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

#define STROBO_DEFINE_NEXT(name) constinit NextOperator next##name{#name};
STROBO_NEW_OPERATORS(STROBO_DEFINE_NEXT)
STROBO_DELETE_OPERATORS(STROBO_DEFINE_NEXT)
#define STROBO_LIST_NEXT(name) &next##name,
constexpr NextOperator* kOperators[] = {STROBO_NEW_OPERATORS(STROBO_LIST_NEXT) STROBO_DELETE_OPERATORS(STROBO_LIST_NEXT)};
// clang-format on

/// False if that scope has no C++ runtime.
bool find_operators_in(void* scope) noexcept {
    const int saved_errno = errno;
    find_allocator();
    const bool has_them = dlsym(scope, next_Znwm.name) != nullptr;
    for (NextOperator* next : kOperators) {
        if (!has_them || next->address != nullptr) continue;
        next->address = dlsym(scope, next->name);
        next->is_allocators = is_in_allocator(next->address);
    }
    // A look-up that succeeds clears the error of one that failed, which the program must not find.
    static_cast<void>(dlsym(RTLD_NEXT, "malloc"));
    errno = saved_errno;
    return has_them;
}

/// A constructor that runs before ours can call an operator, and can open a plugin that brings its own C++ runtime.
[[gnu::noinline]] void find_operators_for(const void* caller) noexcept {
    if (find_operators_in(RTLD_NEXT)) return;
    if (Dl_info module{}; dladdr(caller, &module) != 0) {
        if (void* handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) find_operators_in(handle);
    }
}

template <NextOperator& kOperator>
auto next_new() noexcept {
    return reinterpret_cast<void* (*)(size_t, Word, Word)>(kOperator.address.load(std::memory_order_relaxed));
}

template <NextOperator& kOperator>
auto next_delete() noexcept {
    return reinterpret_cast<void (*)(void*, Word, Word)>(kOperator.address.load(std::memory_order_relaxed));
}

template <NextOperator& kOperator>
[[gnu::noinline]] void* first_new(size_t bytes, Word second, Word third, const void* caller) {
    find_operators_for(caller);
    if (!kOperator.is_allocators) return next_new<kOperator>()(bytes, second, third);
    return allocate_sampled<next_new<kOperator>, size_t, Word, Word>(bytes, second, third, bytes, caller);
}

template <NextOperator& kOperator>
[[gnu::noinline]] void first_delete(void* block, Word second, Word third, const void* caller) noexcept {
    find_operators_for(caller);
    deallocate<next_delete<kOperator>>(block, second, third);
}

/// Whether the plain operators are libstdc++'s, which only pass their calls on to this library's malloc and free.
std::atomic<bool> skips_runtime;

bool runtime_leads_to_us() noexcept {
    const auto is_in = [](const void* code, std::string_view name) {
        Dl_info module{};
        return dladdr(code, &module) != 0 && std::string_view(module.dli_fname).find(name) != std::string_view::npos;
    };
    return is_in(next_Znwm.address, "/libstdc++.so.6") && is_in(next_ZdlPv.address, "/libstdc++.so.6") &&
           is_in(dlsym(RTLD_DEFAULT, "malloc"), "libstrobo-memory") &&
           is_in(dlsym(RTLD_DEFAULT, "free"), "libstrobo-memory");
}

}  // namespace

#define STROBO_WRAP_NEW(name)                                                                        \
    STROBO_MEMORY_EXPORT(void*, name, size_t bytes, Word second, Word third) {                       \
        if (&next##name == &next_Znwm && skips_runtime.load(std::memory_order_acquire)) [[likely]] { \
            void* block = allocate<next_function<&NextAllocator::malloc>>(bytes, bytes);             \
            /* The runtime calls the program's handler, or throws. */                                \
            return block != nullptr ? block : next_new<next##name>()(bytes, 0, 0);                   \
        }                                                                                            \
        if (next##name.is_allocators.load(std::memory_order_acquire))                                \
            return allocate<next_new<next##name>>(bytes, bytes, second, third);                      \
        if (const auto function = next_new<next##name>()) return function(bytes, second, third);     \
        return first_new<next##name>(bytes, second, third, __builtin_return_address(0));             \
    }
STROBO_NEW_OPERATORS(STROBO_WRAP_NEW)

#define STROBO_WRAP_DELETE(name)                                                                    \
    STROBO_MEMORY_EXPORT(void, name, void* block, Word second, Word third) {                        \
        if (&next##name == &next_ZdlPv && skips_runtime.load(std::memory_order_acquire)) [[likely]] \
            return deallocate<next_function<&NextAllocator::free>>(block);                          \
        if (next##name.is_allocators.load(std::memory_order_acquire))                               \
            return deallocate<next_delete<next##name>>(block, second, third);                       \
        if (const auto function = next_delete<next##name>()) return function(block, second, third); \
        first_delete<next##name>(block, second, third, __builtin_return_address(0));                \
    }
STROBO_DELETE_OPERATORS(STROBO_WRAP_DELETE)

void settle_operators() noexcept {
    // A look-up that fails would allocate its message, and the allocator may need its constructor first.
    if (collector::first_to_define(next_Znwm.name, collector::this_library()->l_next) != nullptr)
        find_operators_in(RTLD_NEXT);
    if (next_Znwm.is_allocators) return;
    skips_runtime = runtime_leads_to_us();
    skips_runtime ? withdraw_exports("_Z", {next_Znwm.name, next_ZdlPv.name}) : withdraw_exports("_Z");
}

}  // namespace strobo::memory

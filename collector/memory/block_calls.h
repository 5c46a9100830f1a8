#pragma once
// What the wrappers of malloc's family and of C++'s operators share. Nearly every call ends in a jump to the next
// function, so it leaves no frame and keeps no state. The rest keep none across that call either, since it may throw.

#include "collector/memory/allocator.h"
#include "collector/memory/blocks.h"
#include "collector/memory/sanitizer.h"

namespace strobo::memory {

template <auto kMember>
auto next_function() noexcept {
    return next_allocator.*kMember;
}

template <typename Function>
void count_block(const void* block, const Choice& choice, Function* function, const void* caller) noexcept {
    if (block != nullptr && choice && !is_in_allocator(caller))
        remember_block(block, count_allocation(choice, reinterpret_cast<uintptr_t>(function)));
}

template <auto& kNext, typename... Arguments>
[[gnu::noinline]] void* allocate_sampled(Arguments... arguments, size_t bytes, const void* caller) {
    if (!find_allocator()) return nullptr;
    const Choice choice = choose_block(bytes);
    void* block = kNext()(arguments...);
    count_block(block, choice, kNext(), caller);
    return block;
}

template <auto& kNext, typename... Arguments>
[[gnu::noinline]] void* allocate_by_sanitizer(Arguments... arguments) {
    return find_allocator() ? kNext()(arguments...) : nullptr;
}

/// `kNext` gives the function to call.
template <auto& kNext, typename... Arguments>
[[gnu::always_inline]] inline void* allocate(size_t bytes, Arguments... arguments) {
    if (passes_unsampled(bytes)) [[likely]]
        return kNext()(arguments...);
    if (has_sanitizer()) return allocate_by_sanitizer<kNext, Arguments...>(arguments...);
    return allocate_sampled<kNext, Arguments...>(arguments..., bytes, __builtin_return_address(0));
}

template <auto& kNext, typename... Arguments>
[[gnu::noinline]] void deallocate_sampled(void* block, Arguments... arguments) noexcept {
    release_block(block);
    kNext()(block, arguments...);
}

template <auto& kNext, typename... Arguments>
[[gnu::always_inline]] inline void deallocate(void* block, Arguments... arguments) noexcept {
    if (may_be_sampled(block)) [[unlikely]]
        return deallocate_sampled<kNext>(block, arguments...);
    kNext()(block, arguments...);
}

}  // namespace strobo::memory

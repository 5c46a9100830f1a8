// malloc and its family. strdup, reallocarray, libstdc++'s operator new and Fortran's allocate all call these.

#include <cerrno>

#include "collector/memory/block_calls.h"

namespace strobo::memory {
namespace {

[[gnu::noinline]] void* reallocate_sampled(void* old_block, size_t bytes, const void* caller) noexcept {
    if (!find_allocator()) return nullptr;
    const Choice choice = passes_unsampled(bytes) ? Choice{} : choose_block(bytes);
    // First, since another thread may be given its address at once.
    const std::optional<Holding> old_holding = release_block(old_block);
    void* block = next_allocator.realloc(old_block, bytes);
    if (block == nullptr && bytes != 0 && old_holding) {
        hold(*old_holding);
        remember_block(old_block, *old_holding);
    }
    count_block(block, choice, next_allocator.realloc, caller);
    return block;
}

}  // namespace

STROBO_MEMORY_EXPORT(void*, malloc, size_t bytes) {
    return allocate<next_function<&NextAllocator::malloc>>(bytes, bytes);
}

STROBO_MEMORY_EXPORT(void, free, void* block) { deallocate<next_function<&NextAllocator::free>>(block); }

// If the product overflows, the call fails and nothing is counted.
STROBO_MEMORY_EXPORT(void*, calloc, size_t count, size_t size) {
    return allocate<next_function<&NextAllocator::calloc>>(count * size, count, size);
}

STROBO_MEMORY_EXPORT(void*, realloc, void* block, size_t bytes) {
    if (!may_be_sampled(block) && passes_unsampled(bytes)) [[likely]]
        return next_allocator.realloc(block, bytes);
    if (has_sanitizer()) return allocate_by_sanitizer<next_function<&NextAllocator::realloc>>(block, bytes);
    return reallocate_sampled(block, bytes, __builtin_return_address(0));
}

STROBO_MEMORY_EXPORT(void*, memalign, size_t alignment, size_t bytes) {
    return allocate<next_function<&NextAllocator::memalign>>(bytes, alignment, bytes);
}

STROBO_MEMORY_EXPORT(void*, aligned_alloc, size_t alignment, size_t bytes) {
    return allocate<next_function<&NextAllocator::aligned_alloc>>(bytes, alignment, bytes);
}

STROBO_MEMORY_EXPORT(void*, valloc, size_t bytes) {
    return allocate<next_function<&NextAllocator::valloc>>(bytes, bytes);
}

STROBO_MEMORY_EXPORT(void*, pvalloc, size_t bytes) {
    return allocate<next_function<&NextAllocator::pvalloc>>(bytes, bytes);
}

STROBO_MEMORY_EXPORT(int, posix_memalign, void** block, size_t alignment, size_t bytes) {
    if (passes_unsampled(bytes)) [[likely]]
        return next_allocator.posix_memalign(block, alignment, bytes);
    if (!find_allocator()) return ENOMEM;
    if (has_sanitizer()) return next_allocator.posix_memalign(block, alignment, bytes);
    const Choice choice = choose_block(bytes);
    const int error = next_allocator.posix_memalign(block, alignment, bytes);
    if (error == 0) count_block(*block, choice, next_allocator.posix_memalign, __builtin_return_address(0));
    return error;
}

}  // namespace strobo::memory

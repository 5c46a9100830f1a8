#pragma once
// A sanitizer's runtime owns the allocator, and reads the stack of each call to it. It also allocates while its
// versions of libc's functions can't be called yet. So beside one, every wrapper only jumps to the next function.

#include <cstddef>

/// Every runtime that has an allocator exports this. UBSan's has neither.
extern "C" [[gnu::weak, gnu::visibility("default")]] size_t sanitizers_block_size(const void*) asm(
    "__sanitizer_get_allocated_size");

namespace strobo::memory {

/// The loader has settled this before any code runs. Signal-safe.
inline bool has_sanitizer() noexcept { return &sanitizers_block_size != nullptr; }

}  // namespace strobo::memory

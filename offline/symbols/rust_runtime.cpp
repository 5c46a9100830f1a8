#include "offline/symbols/rust_runtime.h"

#include <algorithm>

namespace strobo::symbols {

bool is_of_rust_runtime(std::string_view function, std::string_view source) {
    constexpr std::string_view kAllocatorShims[] = {"__rustc::", "__rust_", "__rdl_"};
    constexpr std::string_view kFolders[] = {"/rustc/", "/rust/deps/", "/usr/src/rustc-"};
    // A C++ program can have a namespace `core` or `alloc` of its own, so the crate's name alone is not enough.
    constexpr std::string_view kPaths[] = {"<alloc::",
                                           "<core::",
                                           "<std::",
                                           "<hashbrown::",
                                           "hashbrown::",
                                           "alloc::alloc::",
                                           "alloc::boxed::",
                                           "alloc::collections::",
                                           "alloc::fmt::",
                                           "alloc::raw_vec::",
                                           "alloc::slice::",
                                           "alloc::str::",
                                           "alloc::string::",
                                           "alloc::sync::",
                                           "alloc::vec::",
                                           "core::fmt::",
                                           "core::iter::",
                                           "core::ops::",
                                           "core::panicking::",
                                           "core::ptr::",
                                           "core::slice::",
                                           "core::str::"};
    const auto starts_with_any = [](std::string_view text, const auto& prefixes) {
        return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
    };
    if (starts_with_any(function, kAllocatorShims)) return true;
    if (source.empty()) return starts_with_any(function, kPaths);
    return starts_with_any(source, kFolders) || source.find("/lib/rustlib/src/") != std::string_view::npos;
}

}  // namespace strobo::symbols

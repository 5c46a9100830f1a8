#pragma once
// For a library of ours that would start before the constructors of the others.

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

/// libc has set `environ` once it is ready, and only the main thread can be the first to be sampled.
inline bool is_time_for_early_start() noexcept {
    return environ != nullptr && raw_call(SYS_gettid) == raw_call(SYS_getpid);
}

/// Any other library that stands in for a function of libc's may not work until its constructor has run.
inline bool needs_no_constructor(uintptr_t code) noexcept {
    const link_map* holder = _r_debug.r_map;
    for (const link_map* object = holder; object != nullptr; object = object->l_next) {
        if (object->l_addr <= code && (object->l_addr > holder->l_addr || holder->l_addr > code)) holder = object;
    }
    constexpr std::string_view kReady[] = {"/libc.so",    "/libdl.so",    "/libpthread.so", "/librt.so",   "/ld-",
                                           "/libstrobo-", "/libjemalloc", "/libtcmalloc",   "/libmimalloc"};
    const std::string_view path = holder->l_name;
    return std::ranges::any_of(kReady, [&](std::string_view name) { return path.find(name) != path.npos; });
}

/// For a library that is linked with `-z now`.
inline bool imports_need_no_constructor(const link_map& library) noexcept {
    const auto entry = [&](ElfW(Sxword) tag) {
        const ElfW(Dyn)* found = library.l_ld;
        while (found->d_tag != tag && found->d_tag != DT_NULL) ++found;
        return found->d_un.d_val;
    };
    // The loader has added the bias, unless the section is read-only.
    const uintptr_t table = entry(DT_JMPREL) + (entry(DT_JMPREL) < library.l_addr ? library.l_addr : 0);
    const std::span calls(reinterpret_cast<const ElfW(Rela)*>(table), entry(DT_PLTRELSZ) / sizeof(ElfW(Rela)));
    return std::ranges::all_of(calls, [&](const ElfW(Rela) & call) {
        const uintptr_t code = *reinterpret_cast<const uintptr_t*>(library.l_addr + call.r_offset);
        return code == 0 || needs_no_constructor(code);
    });
}

/// Our libraries start each other, so the answer is the same for all of them.
inline bool can_start_before_constructors() noexcept {
    for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
        const bool is_ours = std::string_view(object->l_name).find("/libstrobo-") != std::string_view::npos;
        if (is_ours && !imports_need_no_constructor(*object)) return false;
    }
    return true;
}

}  // namespace strobo::collector

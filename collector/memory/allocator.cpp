#include "collector/memory/allocator.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "collector/memory/sanitizer.h"

namespace strobo::memory {
namespace {

struct Extent {
    uintptr_t start = UINTPTR_MAX, end = 0;
    [[nodiscard]] bool holds(const void* code) const noexcept {
        return reinterpret_cast<uintptr_t>(code) >= start && reinterpret_cast<uintptr_t>(code) < end;
    }
};

constinit Extent allocator_extents[4];
size_t allocator_modules;
constinit thread_local bool is_searching = false;

Extent extent_of(std::span<const ElfW(Phdr)> segments, uintptr_t bias) noexcept {
    Extent extent;
    for (const ElfW(Phdr) & segment : segments) {
        if (segment.p_type != PT_LOAD) continue;
        extent = {std::min(extent.start, bias + segment.p_vaddr),
                  std::max(extent.end, bias + segment.p_vaddr + segment.p_memsz)};
    }
    return extent;
}

void find_allocator_modules() noexcept {
    struct Search {
        const void *malloc, *in_libc;
        bool is_libcs;
    } search{reinterpret_cast<const void*>(next_allocator.malloc), dlsym(RTLD_NEXT, "gnu_get_libc_version")};
    const auto visit = [](dl_phdr_info* module, size_t, void* argument) {
        auto& [malloc, in_libc, is_libcs] = *static_cast<Search*>(argument);
        const Extent extent = extent_of({module->dlpi_phdr, module->dlpi_phnum}, module->dlpi_addr);
        is_libcs = is_libcs || (extent.holds(malloc) && extent.holds(in_libc));
        // The module that defines malloc can be a thin layer over another.
        if ((extent.holds(malloc) || has_name_of_allocator(module->dlpi_name)) &&
            allocator_modules < std::size(allocator_extents))
            allocator_extents[allocator_modules++] = extent;
        return 0;
    };
    dl_iterate_phdr(visit, &search);
    if (search.is_libcs) allocator_modules = 0;
}

template <typename Function>
void look_up(Function*& function, const char* name) noexcept {
    function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void free_before_search(void* block) noexcept {
    if (block != nullptr && find_allocator()) next_allocator.free(block);
}

}  // namespace

constinit NextAllocator next_allocator{.free = free_before_search};

bool find_allocator() noexcept {
    if (allocator_is_found) [[likely]]
        return true;
    // Starting a thread allocates, so no other can be here.
    if (is_searching) return false;
    is_searching = true;
    const int saved_errno = errno;
    look_up(next_allocator.malloc, "malloc");
    look_up(next_allocator.free, "free");
    look_up(next_allocator.calloc, "calloc");
    look_up(next_allocator.realloc, "realloc");
    look_up(next_allocator.memalign, "memalign");
    look_up(next_allocator.aligned_alloc, "aligned_alloc");
    look_up(next_allocator.posix_memalign, "posix_memalign");
    look_up(next_allocator.valloc, "valloc");
    look_up(next_allocator.pvalloc, "pvalloc");
    if (!has_sanitizer()) find_allocator_modules();
    errno = saved_errno;
    return allocator_is_found = true;
}

bool has_name_of_allocator(std::string_view path) noexcept {
    constexpr std::string_view kNames[] = {"/libjemalloc", "/libtcmalloc", "/libmimalloc", "/libtbbmalloc"};
    return std::ranges::any_of(kNames, [&](std::string_view name) { return path.find(name) != path.npos; });
}

bool is_in_allocator(const void* code) noexcept {
    return std::ranges::any_of(std::span(allocator_extents, allocator_modules),
                               [&](const Extent& extent) { return extent.holds(code); });
}

bool is_in_main_program(const void* code) noexcept {
    const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM));
    const auto own = std::ranges::find(segments, ElfW(Word){PT_PHDR}, &ElfW(Phdr)::p_type);
    return own != segments.end() && extent_of(segments, getauxval(AT_PHDR) - own->p_vaddr).holds(code);
}

}  // namespace strobo::memory

#include "collector/memory/pages.h"

#include <sys/mman.h>

#include "collector/memory/hooks.h"
#include "runtime/safe/kernel/own_library.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::memory {
namespace {

/// Those that other libraries' constructors have made it map.
constinit std::span<const char> early_pages[16];
constinit std::atomic<size_t> early_page_count{0};

}  // namespace

void* map_lasting_pages(size_t bytes) noexcept {
    if (const AmountHooks* hooks = collector_hooks) return hooks->map_own(bytes);
    // From Linux 6.7, MAP_STACK keeps huge pages away, which would make all of a sparsely used mapping resident.
    const long start = raw_call(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (call_failed(start)) return nullptr;
    auto* pages = reinterpret_cast<char*>(start);  // NOLINT(performance-no-int-to-ptr)
    if (const size_t place = early_page_count++; place < std::size(early_pages)) early_pages[place] = {pages, bytes};
    return pages;
}

void hand_over_pages(const AmountHooks& hooks) noexcept {
    hooks.list_as_own(own_library());
    for (const std::span<const char> pages : early_pages) {
        if (!pages.empty()) hooks.list_as_own(pages);
    }
}

}  // namespace strobo::memory

#include <cstring>

#include "collector/system/own_memory.h"
#include "collector/unwind/libunwind/embedded.h"

namespace strobo::collector {
namespace {

int libunwind_errno;

/// libunwind takes a few blocks as it starts, and frees none.
void* allocate(size_t bytes) noexcept { return map_pages(bytes); }
void* allocate_array(size_t count, size_t bytes) noexcept { return map_pages(count * bytes); }
void* map_memory(void* /*place*/, size_t bytes) noexcept {
    void* pages = map_pages(bytes);
    return pages != nullptr ? pages : pointer_to<void>(UINTPTR_MAX);
}
long size_of_page() noexcept { return static_cast<long>(page_bytes); }
int* place_of_errno() noexcept { return &libunwind_errno; }
long fail() noexcept { return -1; }
long do_nothing() noexcept { return 0; }

}  // namespace

uintptr_t libc_stand_in(std::string_view name) noexcept {
    const auto address = [](auto* function) { return reinterpret_cast<uintptr_t>(function); };
    if (name == "malloc") return address(allocate);
    if (name == "calloc") return address(allocate_array);
    if (name == "mmap") return address(map_memory);
    if (name == "getpagesize" || name == "sysconf") return address(size_of_page);
    if (name == "memcpy" || name == "memmove" || name == "__memcpy_chk") return address(std::memmove);
    if (name == "memset" || name == "__memset_chk") return address(std::memset);
    if (name == "strlen") return address(std::strlen);
    if (name == "__errno_location") return address(place_of_errno);
    // Its pipe serves address checks that our accessors make needless.
    if (name == "pipe" || name == "pipe2" || name == "open") return address(fail);
    // Its callers have blocked all signals and take turns, which leaves its locks and masks nothing to do. The rest is
    // for local unwinding and for names, and is never called.
    return address(do_nothing);
}

}  // namespace strobo::collector

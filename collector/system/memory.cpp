#include "collector/system/memory.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include <cerrno>
#include <cstring>

#include "runtime/kernel/raw_call.h"

namespace strobo::collector {

void* map_pages(size_t bytes, void* place) noexcept {
    // MAP_STACK keeps huge pages away, which would make all of a sparsely used mapping resident.
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | (place != nullptr ? MAP_FIXED : 0);
    const long start = raw_call(SYS_mmap, place, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    return call_failed(start) ? nullptr : pointer_to<void>(start);
}

void unmap_pages(void* start, size_t bytes) noexcept { raw_call(SYS_munmap, start, bytes); }

bool is_readable(uintptr_t address) noexcept {
    // The kernel reads the new mask before it looks at the request, which is invalid and so changes nothing.
    const uintptr_t word = address & ~uintptr_t{7};
    return word != 0 && raw_call(SYS_rt_sigprocmask, -1, word, nullptr, sizeof(uint64_t)) == -EINVAL;
}

bool copy_if_readable(void* copy, uintptr_t address, size_t bytes) noexcept {
    const iovec to{copy, bytes};
    const iovec from{pointer_to<void>(address), bytes};
    const long copied = raw_call(SYS_process_vm_readv, raw_call(SYS_gettid), &to, 1, &from, 1, 0);
    if (copied >= 0 || copied == -EFAULT) return copied == static_cast<long>(bytes);
    // Some containers forbid that call.
    for (uintptr_t page = address & ~(kSmallestPage - 1); page < address + bytes; page += kSmallestPage) {
        if (!is_readable(page)) return false;
    }
    if (address + bytes < address) return false;
    std::memcpy(copy, from.iov_base, bytes);
    return true;
}

bool MemoryReader::read_checked(uintptr_t address, uintptr_t& word) noexcept {
    const uintptr_t start = address & ~(kBlockBytes - 1);
    if (start != block_start_) block_start_ = copy_if_readable(block_, start, kBlockBytes) ? start : 0;
    if (block_start_ == 0) return false;
    word = block_[(address - start) / sizeof word];
    return true;
}

}  // namespace strobo::collector

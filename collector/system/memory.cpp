#include "collector/system/memory.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "collector/system/confinement.h"
#include "collector/system/fallbacks.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

void* map_unlocked(size_t bytes, int flags, long descriptor, uint64_t offset) noexcept {
    // A mapping that grows stays unlocked, so only its first page is ever charged to the program's limit.
    const size_t first = new_mappings_are_locked ? std::min(bytes, page_bytes) : bytes;
    const long start = map_distantly(first, in_whole_pages(bytes), PROT_READ | PROT_WRITE, flags, descriptor, offset);
    if (call_failed(start)) return nullptr;
    if (!new_mappings_are_locked && first == bytes) return pointer_to<void>(start);
    raw_call(SYS_munlock, start, first);
    const long grown = raw_call(SYS_mremap, start, first, bytes, MREMAP_MAYMOVE);
    if (call_failed(grown)) unmap_unlisted(pointer_to<void>(start), first);
    return call_failed(grown) ? nullptr : pointer_to<void>(grown);
}

bool is_readable(uintptr_t address) noexcept {
    if (is_confined) return false;
    // The kernel reads the new mask before it looks at the request, which is invalid and so changes nothing.
    const uintptr_t word = address & ~uintptr_t{7};
    return word != 0 && raw_call(SYS_rt_sigprocmask, -1, word, nullptr, sizeof(uint64_t)) == -EINVAL;
}

bool copy_if_readable(void* copy, uintptr_t address, size_t bytes) noexcept {
    if (is_confined) return false;
    const iovec to{copy, bytes};
    const iovec from{pointer_to<void>(address), bytes};
    const long copied =
        fallbacks.reads ? -EPERM : raw_call(SYS_process_vm_readv, raw_call(SYS_gettid), &to, 1, &from, 1, 0);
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

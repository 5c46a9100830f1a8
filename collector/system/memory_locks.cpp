#include "collector/system/memory_locks.h"

#include <sys/mman.h>

#include <cerrno>

#include "collector/system/mappings.h"
#include "collector/system/own_memory.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {
namespace {

/// Calls `lock(start, bytes)` for the program's memory until it fails. False if the mappings can't be listed.
template <typename Lock>
bool lock_each(const FileAccess& access, Lock lock) noexcept {
    return find_mapping(access, [&](AddressRange range, std::string_view path) {
        const bool is_kernels = static_cast<intptr_t>(range.start) < 0;
        if (is_kernels || path.ends_with(format::kLiveSuffix)) return false;
        while (range.start < range.end) {
            const AddressRange ours = own_mapping_from(range.start);
            const uintptr_t end = ours.end == 0 ? range.end : std::clamp(ours.start, range.start, range.end);
            if (end > range.start && !lock(range.start, end - range.start)) return true;
            range.start = end == range.end ? end : ours.end;
        }
        return false;
    });
}

}  // namespace

long lock_program_memory(const FileAccess& access, int flags) noexcept {
    const bool is_valid = (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) == 0;
    if (!is_valid || (flags & MCL_CURRENT) == 0) return raw_call(SYS_mlockall, flags);
    if ((flags & MCL_FUTURE) != 0) {
        if (const long refusal = raw_call(SYS_mlockall, flags & ~MCL_CURRENT)) return refusal;
    } else if (new_mappings_are_locked) {
        raw_call(SYS_munlockall);
    }
    // Locking on fault brings nothing in, so it fails only at the limit, or where another thread has just unmapped.
    long refusal = 0;
    const bool listed = lock_each(access, [&](uintptr_t start, size_t bytes) {
        const long result = raw_call(SYS_mlock2, start, bytes, MLOCK_ONFAULT);
        if (result != -ENOMEM || raw_call(SYS_msync, start, bytes, MS_ASYNC) == 0) refusal = result;
        return refusal == 0;
    });
    if (!listed || refusal == -ENOSYS) return raw_call(SYS_mlockall, flags);
    if (refusal != 0) {
        raw_call(SYS_munlockall);
        return refusal;
    }
    // As in the kernel, pages that can't be brought in are no error.
    if ((flags & MCL_ONFAULT) == 0) {
        lock_each(access, [](uintptr_t start, size_t bytes) { return raw_call(SYS_mlock, start, bytes), true; });
    }
    return 0;
}

}  // namespace strobo::collector

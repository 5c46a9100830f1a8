#include "collector/memory/mapping_calls.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <cerrno>

#include "collector/memory/allocator.h"
#include "collector/memory/hooks.h"
#include "collector/memory/mappings.h"
#include "collector/memory/sanitizer.h"
#include "runtime/safe/kernel/raw_call.h"

// libc's other name for sbrk.
extern "C" void* libc_sbrk(intptr_t bytes) asm("__sbrk");

namespace strobo::memory {
namespace {

constexpr uintptr_t kFailed = UINTPTR_MAX;
/// Linux 5.7's, which older headers lack.
constexpr int kDontUnmap = 4;

template <long kNumber, typename Result, typename... Arguments>
Result call_kernel(Arguments... arguments) noexcept {
    const long result = raw_call(kNumber, arguments...);
    if (call_failed(result)) errno = static_cast<int>(-result);
    return static_cast<Result>(call_failed(result) ? -1 : result);
}

uintptr_t plain_sbrk(intptr_t bytes) noexcept { return reinterpret_cast<uintptr_t>(libc_sbrk(bytes)); }

int brk_by_sbrk(uintptr_t new_break) noexcept {
    return plain_sbrk(static_cast<intptr_t>(new_break - plain_sbrk(0))) == kFailed ? -1 : 0;
}

constinit std::atomic<uintptr_t (*)(uintptr_t, size_t, int, int, int, off_t)> next_mmap{call_kernel<SYS_mmap>};
constinit std::atomic<int (*)(uintptr_t, size_t)> next_munmap{call_kernel<SYS_munmap>};
constinit std::atomic<uintptr_t (*)(uintptr_t, size_t, size_t, int, uintptr_t)> next_mremap{call_kernel<SYS_mremap>};
constinit std::atomic<int (*)(uintptr_t, size_t, int)> next_mprotect{call_kernel<SYS_mprotect>};
constinit std::atomic<uintptr_t (*)(intptr_t)> next_sbrk{plain_sbrk};
constinit std::atomic<int (*)(uintptr_t)> next_brk{brk_by_sbrk};

/// Before the allocator is known, any library might be it.
bool follows_calls_of(const void* caller) noexcept {
    return !is_switched_off && (allocator_is_found ? !is_in_allocator(caller) : is_in_main_program(caller));
}

size_t in_whole_pages(size_t bytes) noexcept {
    const size_t page = getauxval(AT_PAGESZ);
    return (bytes + page - 1) & ~(page - 1);
}

/// The kernel refuses other ranges, and leaves them mapped.
bool is_valid_range(uintptr_t start, size_t bytes) noexcept {
    constexpr uintptr_t kHighestAddress = uintptr_t{1} << 56;
    return start == in_whole_pages(start) && start < kHighestAddress && bytes < kHighestAddress;
}

template <typename Function>
Mapping counted_mapping(uintptr_t start, size_t bytes, const std::atomic<Function*>& function) noexcept {
    const Holding holding = count_allocation(choose_mapping(bytes), reinterpret_cast<uintptr_t>(function.load()));
    return {start, start + bytes, false, holding};
}

/// The break can move in millions of small steps, so only the sampled ones are remembered.
template <typename Function>
void follow_break(uintptr_t from, uintptr_t to, const std::atomic<Function*>& function) noexcept {
    if (to <= from) return release_range(to, from);
    const Mapping piece = counted_mapping(from, to - from, function);
    if (piece.holding.reported != 0 || piece.holding.guiding != 0) remember_mapping(piece);
}

template <typename Function>
void look_up_next(std::atomic<Function*>& function, const char* name) noexcept {
    function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// A sanitizer must see even the calls that come before this library has started. It makes none of them itself.
template <typename Function>
Function* beside_sanitizer(const std::atomic<Function*>& function) noexcept {
    static constinit std::atomic<bool> has_searched{false};
    if (!has_searched.exchange(true)) find_mapping_functions();
    return function.load();
}

uintptr_t map(uintptr_t wanted, size_t bytes, int protection, int flags, int file, off_t offset,
              const void* caller) noexcept {
    const uintptr_t start = next_mmap.load()(wanted, bytes, protection, flags, file, offset);
    if (start == kFailed || !follows_calls_of(caller)) return start;
    bytes = in_whole_pages(bytes);
    if ((flags & MAP_FIXED) != 0) release_range(start, start + bytes);
    if ((flags & MAP_ANONYMOUS) == 0) return start;
    remember_mapping((protection & PROT_WRITE) != 0 ? counted_mapping(start, bytes, next_mmap)
                                                    : Mapping{start, start + bytes, true});
    return start;
}

}  // namespace

STROBO_MEMORY_EXPORT(uintptr_t, mmap, uintptr_t wanted, size_t bytes, int protection, int flags, int file,
                     off_t offset) {
    if (has_sanitizer()) return beside_sanitizer(next_mmap)(wanted, bytes, protection, flags, file, offset);
    return map(wanted, bytes, protection, flags, file, offset, __builtin_return_address(0));
}

STROBO_MEMORY_EXPORT(uintptr_t, mmap64, uintptr_t wanted, size_t bytes, int protection, int flags, int file,
                     off_t offset) {
    if (has_sanitizer()) return beside_sanitizer(next_mmap)(wanted, bytes, protection, flags, file, offset);
    return map(wanted, bytes, protection, flags, file, offset, __builtin_return_address(0));
}

STROBO_MEMORY_EXPORT(int, munmap, uintptr_t start, size_t bytes) {
    if (has_sanitizer()) return beside_sanitizer(next_munmap)(start, bytes);
    // First, since another thread may be given these addresses at once.
    if (is_valid_range(start, bytes)) release_range(start, start + in_whole_pages(bytes));
    return next_munmap.load()(start, bytes);
}

// The last argument is optional, and passes as any other does.
STROBO_MEMORY_EXPORT(uintptr_t, mremap, uintptr_t old_start, size_t old_bytes, size_t bytes, int flags,
                     uintptr_t wanted) {
    if (has_sanitizer()) return beside_sanitizer(next_mremap)(old_start, old_bytes, bytes, flags, wanted);
    // The kernel joins neighbouring mappings, so the range can have several pieces here. The first stands for them all.
    Mapping whole{};
    const uintptr_t old_end = old_start + in_whole_pages(old_bytes);
    const bool is_followed =
        is_valid_range(old_start, old_bytes) && release_piece(old_start, old_end, Which::any, whole);
    if (is_followed && whole.end - whole.start < old_end - old_start) release_range(old_start, old_end);
    const uintptr_t start = next_mremap.load()(old_start, old_bytes, bytes, flags, wanted);
    bytes = in_whole_pages(bytes);
    if (start != kFailed && (flags & MREMAP_FIXED) != 0) release_range(start, start + bytes);
    if (!is_followed) return start;
    if (start == kFailed || (flags & kDontUnmap) != 0) {
        hold(whole.holding);
        remember_mapping(whole);
    }
    if (start != kFailed)
        remember_mapping(whole.is_reserved ? Mapping{start, start + bytes, true}
                                           : counted_mapping(start, bytes, next_mremap));
    return start;
}

// An allocator can reserve addresses first, and make them writable as it needs them.
STROBO_MEMORY_EXPORT(int, mprotect, uintptr_t start, size_t bytes, int protection) {
    if (has_sanitizer()) return beside_sanitizer(next_mprotect)(start, bytes, protection);
    const int result = next_mprotect.load()(start, bytes, protection);
    if (result != 0 || (protection & PROT_WRITE) == 0) return result;
    for (Mapping piece{}; release_piece(start, start + in_whole_pages(bytes), Which::reserved, piece);)
        remember_mapping(counted_mapping(piece.start, piece.end - piece.start, next_mprotect));
    return result;
}

STROBO_MEMORY_EXPORT(uintptr_t, sbrk, intptr_t bytes) {
    if (has_sanitizer()) return beside_sanitizer(next_sbrk)(bytes);
    const uintptr_t old_break = next_sbrk.load()(bytes);
    if (old_break != kFailed && follows_calls_of(__builtin_return_address(0)))
        follow_break(old_break, old_break + bytes, next_sbrk);
    return old_break;
}

STROBO_MEMORY_EXPORT(int, brk, uintptr_t new_break) {
    if (has_sanitizer()) return beside_sanitizer(next_brk)(new_break);
    const uintptr_t old_break = plain_sbrk(0);
    const int result = next_brk.load()(new_break);
    if (result == 0 && follows_calls_of(__builtin_return_address(0))) follow_break(old_break, plain_sbrk(0), next_brk);
    return result;
}

void find_mapping_functions() noexcept {
    look_up_next(next_mmap, "mmap");
    look_up_next(next_munmap, "munmap");
    look_up_next(next_mremap, "mremap");
    look_up_next(next_mprotect, "mprotect");
    look_up_next(next_sbrk, "sbrk");
    look_up_next(next_brk, "brk");
}

}  // namespace strobo::memory

#include "collector/files/stream_calls.h"

#include <link.h>
#include <stdio_ext.h>

#include <cstdlib>

// glibc exports these for old binaries, and no longer declares them.
extern "C" {
extern FILE* libc_streams asm("_IO_list_all");
void lock_libc_streams() noexcept asm("_IO_list_lock");
void unlock_libc_streams() noexcept asm("_IO_list_unlock");
void push_cleanup(_pthread_cleanup_buffer*, void (*)(void*), void*) noexcept asm("_pthread_cleanup_push");
void pop_cleanup(_pthread_cleanup_buffer*, int runs_it) noexcept asm("_pthread_cleanup_pop");
}

namespace strobo::collector {
namespace {

bool is_unfollowed(const FILE& stream) noexcept { return is_wide(stream) || streams_are_interposed; }

Transfer as_far_as_known(Transfer transfer) noexcept {
    if (streams_are_interposed.load(std::memory_order_relaxed)) transfer.kind = format::LabelKind::file_bytes_unknown;
    return transfer;
}

void count_last_flush(FILE& stream, void* /*unused*/) noexcept {
    const auto [in, out] = transfers_of_closing(stream);
    if (in.calls + out.calls == 0) return;
    const auto* function = reinterpret_cast<const void*>(&exit);
    const format::Label label = label_of_descriptor(stream._fileno, coarse_now());
    // The call that marks a stream's figures as unknown stands for one that has been made, unless one is to come.
    if (is_unfollowed(stream) && __fpending(&stream) == 0)
        return count_stream_transfers(*this_thread, function, label, {in, out});
    if (out.calls > 0) count_beside_kernel(function, label, Direction::out, as_far_as_known(out));
}

}  // namespace

void find_code_of_libc() noexcept {
    dl_iterate_phdr(
        [](dl_phdr_info* object, size_t, void*) {
            for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
                const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
                const AddressRange range{start, start + segment.p_memsz};
                if (segment.p_type != PT_LOAD || !range.holds(reinterpret_cast<uintptr_t>(&lock_libc_streams)))
                    continue;
                code_of_libc = range;
                return 1;
            }
            return 0;
        },
        nullptr);
}

void HeldLock::take(FILE& stream, const void* function) noexcept {
    if (ftrylockfile(&stream) != 0) frequent_call(function, [&] { return flockfile(&stream), 0; });
    push_cleanup(
        &cleanup_, [](void* held) { funlockfile(static_cast<FILE*>(held)); }, &stream);
    is_held_ = true;
}

void HeldLock::take_list_of_streams() noexcept {
    lock_libc_streams();
    push_cleanup(
        &cleanup_, [](void*) { unlock_libc_streams(); }, nullptr);
    is_held_ = true;
}

void HeldLock::release() noexcept { pop_cleanup(&cleanup_, 1); }

void count_stream_transfers(SampledThread& thread, const void* function, format::Label label,
                            const StreamTransfers& transfers) noexcept {
    if (transfers.in.calls > 0) count_transfer(thread, function, label, Direction::in, as_far_as_known(transfers.in));
    if (transfers.out.calls > 0)
        count_transfer(thread, function, label, Direction::out, as_far_as_known(transfers.out));
}

StreamTransfers transfers_of_closing(const FILE& stream) noexcept {
    const StreamBuffer buffer(stream);
    if (!is_unfollowed(stream)) return {.out = flushed(buffer.unwritten, false)};
    // It gets its buffer when it is first used.
    const auto unless = [&](int flag) {
        return buffer.capacity > 0 && !buffer.has(flag) ? kUnknownTransfer : Transfer{};
    };
    return {.in = unless(StreamBuffer::kCannotRead), .out = unless(StreamBuffer::kCannotWrite)};
}

void for_each_stream(void (*visit)(FILE&, void*), void* argument) {
    HeldLock lock;
    lock.take_list_of_streams();
    for (FILE* stream = libc_streams; stream != nullptr; stream = stream->_chain) {
        if (has_descriptor(stream)) visit(*stream, argument);
    }
}

void count_flush_at_exit() noexcept {
    if (thread_that_counts() != nullptr) for_each_stream(count_last_flush, nullptr);
}

}  // namespace strobo::collector

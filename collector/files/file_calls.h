#pragma once
// What wrappers do around a call on a descriptor: they time it under the file's label, and count it. All of it is
// signal-safe, and keeps errno.

#include <cerrno>

#include "collector/files/brief_command.h"
#include "collector/files/descriptors.h"
#include "collector/files/file_names.h"
#include "collector/sampling/frequent_call.h"
#include "collector/sources/amounts.h"

namespace strobo::collector {

/// What went to or from the kernel in one call of the program's.
struct Transfer {
    int64_t calls, bytes;
    /// Says which of the two figures are only lower bounds.
    format::LabelKind kind = format::LabelKind::file;
};

/// What a call on that file is counted under: see CountedCall.
inline uintptr_t frame_for(const void* function, format::Label label) noexcept {
    return is_channel(label) || is_brief_command() ? 0 : address_of(function);
}

/// For a transfer that /proc/PID/io doesn't have, or doesn't have yet.
[[gnu::always_inline]] inline void count_beside_kernel(const void* function, format::Label label, Direction direction,
                                                       Transfer transfer) noexcept {
    if (!label) return;
    count_call({frame_for(function, label), format::Label::of(transfer.kind, label.number()),
                static_cast<format::Amount>(direction)},
               transfer.calls, transfer.bytes);
}

[[gnu::always_inline]] inline void count_transfer(SampledThread& thread, const void* function, format::Label label,
                                                  Direction direction, Transfer transfer) noexcept {
    if (!label) return;
    if (is_channel(label) && transfer.kind == format::LabelKind::file &&
        !sampling_is_paused.load(std::memory_order_relaxed)) {
        add_to(thread.files.on_channels[label.number()], direction, transfer.calls, transfer.bytes);
        thread.counting.has_news = true;
        return;
    }
    add_to(thread.files.on_files, direction, transfer.calls, transfer.bytes);
    count_beside_kernel(function, label, direction, transfer);
}

/// Null if the caller's calls are only to be passed on.
inline SampledThread* thread_that_counts() noexcept { return is_confined ? nullptr : this_thread; }

/// As the kernel does, this counts a call that has failed, unless its arguments were refused.
inline bool has_reached_file(long result) noexcept {
    return result >= 0 || (errno != EBADF && errno != EINVAL && errno != EFAULT && errno != ESPIPE);
}

/// `call` reads or writes with one system call, and gives the bytes or -1.
template <typename Call>
[[gnu::always_inline]] inline long transfer_call(const void* function, Direction direction, long descriptor,
                                                 Call call) {
    SampledThread* thread = thread_that_counts();
    if (thread == nullptr) return call();
    const Nanoseconds now = coarse_now();
    const format::Label label = label_of_descriptor(static_cast<int>(descriptor), now);
    const long result = frequent_call(*thread, function, {label, now}, call);
    if (has_reached_file(result)) count_transfer(*thread, function, label, direction, {1, std::max(result, 0L)});
    return result;
}

/// `call` moves bytes from one descriptor to another. Its time goes to the one that is written, unless only the other
/// is a file. /proc/PID/io has the call if it moves `least_counted` bytes.
template <typename Call>
[[gnu::always_inline]] inline long copying_call(const void* function, long from, long to, long least_counted,
                                                Call call) {
    SampledThread* thread = thread_that_counts();
    if (thread == nullptr) return call();
    const Nanoseconds now = coarse_now();
    const format::Label source = label_of_descriptor(static_cast<int>(from), now);
    const format::Label target = label_of_descriptor(static_cast<int>(to), now);
    const long result =
        frequent_call(*thread, function, {is_channel(target) && !is_channel(source) ? source : target, now}, call);
    if (result < 0) return result;
    for (const auto& [label, direction] : {std::pair(source, Direction::in), std::pair(target, Direction::out)}) {
        result >= least_counted ? count_transfer(*thread, function, label, direction, {1, result})
                                : count_beside_kernel(function, label, direction, {1, result});
    }
    return result;
}

/// `call` waits for what was written to be stored.
template <typename Call>
[[gnu::always_inline]] inline long sync_call(const void* function, long descriptor, Call call) {
    SampledThread* thread = thread_that_counts();
    if (thread == nullptr) return call();
    const Nanoseconds now = coarse_now();
    const format::Label label = label_of_descriptor(static_cast<int>(descriptor), now);
    const long result = frequent_call(*thread, function, {label, now, Timing::always}, call);
    if (label && has_reached_file(static_cast<int>(result)))
        count_call({frame_for(function, label), label, format::Amount::syncs}, 1);
    return result;
}

}  // namespace strobo::collector

#pragma once
// Which file each descriptor stands for. The kernel is asked at a descriptor's first use, so it doesn't matter how the
// process came by it. A raw system call can replace the file unseen, so the answer is checked at each call, as far as a
// budget goes. Past that it is trusted for a while, and checked at random calls and at the end. If it has turned out
// wrong, any file may have had the calls, so all of the process's are recorded as mixed up. All of it is signal-safe,
// and keeps errno.

#include <atomic>

#include "collector/files/file_names.h"
#include "collector/files/standard_streams.h"
#include "collector/system/clocks.h"
#include "collector/system/memory.h"
#include "runtime/safe/format/amounts.h"

namespace strobo::collector {

struct KnownDescriptor {
    struct alignas(8) Answer {
        uint32_t descriptor_plus_one;  ///< 0 while nothing is known.
        uint16_t generation;           ///< Keeps a thread from storing what it found out before the last close.
        format::Label label;

        [[nodiscard]] int descriptor() const noexcept { return static_cast<int>(descriptor_plus_one - 1); }
    };
    std::atomic<Answer> answer;
    /// By the coarse clock. A check compares `identity`, and reads the path only if that is due too.
    std::atomic<Nanoseconds> check_due, path_due;
    std::atomic<uint64_t> identity;       ///< Tells a file that was renamed from one that was replaced. 0 if not known.
    std::atomic<uint32_t> random_checks;  ///< Since the last regular one.
    std::atomic<bool> is_closing;         ///< A call that replaces it is under way.
};

/// Descriptors that are this far apart share a place.
constexpr unsigned kKnownDescriptors = 16384;
alignas(kLargeGlobal) inline constinit KnownDescriptor known_descriptors[kKnownDescriptors]{};

/// Each call takes some steps towards the thread's next random check. Threads wake each other through pipes and
/// sockets, where a check would cost more than elsewhere, and would seldom find a file.
inline constinit thread_local int steps_until_random_check = 0;
inline int steps_of_call(format::Label label) noexcept { return is_channel(label) ? 1 : 8; }

/// Takes one system call if the answer still holds, and otherwise five or six. None waits for a file server.
format::Label checked_label(int descriptor) noexcept;

/// No label if the descriptor is not open, if /proc can't tell, or if the caller may not record. `now` is by the coarse
/// clock, or 0 for a caller that has not read it.
inline format::Label label_of_descriptor(int descriptor, Nanoseconds now) noexcept {
    const auto number = static_cast<unsigned>(descriptor);
    const KnownDescriptor& known = known_descriptors[number % kKnownDescriptors];
    const KnownDescriptor::Answer answer = known.answer.load(std::memory_order_relaxed);
    if (answer.descriptor_plus_one == number + 1 && now < known.check_due.load(std::memory_order_relaxed) &&
        descriptor >= 0 && (now == 0 || (steps_until_random_check -= steps_of_call(answer.label)) > 0)) [[likely]]
        return answer.label;
    return checked_label(descriptor);
}

/// These numbers may now stand for other files. If they `are_closing`, no answer is trusted until the next such call.
void forget_descriptors(unsigned first, unsigned last, bool are_closing = false) noexcept;
/// libc has handed out this number, whose last use may have been closed unseen.
void note_new_descriptor(int descriptor) noexcept;
/// Any descriptor may now have another path.
void note_renaming() noexcept;
/// The last check of the answers that are being trusted: for these numbers, and for all as the process ends.
void check_before_closing(unsigned first, unsigned last) noexcept;
void check_trusted_descriptors(const OwnStack& context) noexcept;

/// Surrounds a call that closes or replaces descriptors. Another thread can be given a number before the call returns,
/// or ask about it just before it is closed, so they are forgotten on both sides.
template <typename Call>
auto closing_descriptors(unsigned first, unsigned last, Call call) {
    remember_standard_files(first, last);
    check_before_closing(first, last);
    forget_descriptors(first, last, true);
    const auto result = call();
    forget_descriptors(first, last);
    return result;
}
template <typename Call>
auto closing_descriptor(long descriptor, Call call) {
    return closing_descriptors(static_cast<unsigned>(descriptor), static_cast<unsigned>(descriptor), call);
}

}  // namespace strobo::collector

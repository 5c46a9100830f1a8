#pragma once
// Which file each descriptor stands for. The kernel is asked at a descriptor's first use, so it doesn't matter how the
// process came by it. A raw system call can replace the file unseen, so it is asked again at each call, as far as a
// budget goes. Past that the answer is trusted for a while, and then checked. If it has turned out wrong, any file
// may have had the calls, so all of the process's are recorded as mixed up. All of it is signal-safe, and keeps errno.

#include <atomic>

#include "collector/files/standard_streams.h"
#include "collector/system/clocks.h"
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
    std::atomic<Nanoseconds> check_due;  ///< By the coarse clock.
    std::atomic<uint64_t> identity;      ///< Tells a file that was renamed from one that was replaced. 0 if not known.
};

/// Descriptors that are this far apart share a place.
constexpr unsigned kKnownDescriptors = 16384;
inline constinit KnownDescriptor known_descriptors[kKnownDescriptors]{};

/// Takes four or five system calls, of which none waits for a file server.
format::Label ask_kernel_for_label(int descriptor) noexcept;

/// No label if the descriptor is not open, if /proc can't tell, or if the caller may not record. `now` is by the coarse
/// clock, or 0 for a caller that has not read it.
inline format::Label label_of_descriptor(int descriptor, Nanoseconds now) noexcept {
    const auto number = static_cast<unsigned>(descriptor);
    const KnownDescriptor& known = known_descriptors[number % kKnownDescriptors];
    const KnownDescriptor::Answer answer = known.answer.load(std::memory_order_relaxed);
    if (answer.descriptor_plus_one == number + 1 && now < known.check_due.load(std::memory_order_relaxed) &&
        descriptor >= 0) [[likely]]
        return answer.label;
    return ask_kernel_for_label(descriptor);
}

/// These numbers may now stand for other files.
void forget_descriptors(unsigned first, unsigned last) noexcept;
/// libc has handed out this number, whose last use may have been closed unseen.
void note_new_descriptor(int descriptor) noexcept;
/// The last check of the answers that are being trusted: for these numbers, and for all as the process ends.
void check_before_closing(unsigned first, unsigned last) noexcept;
void check_trusted_descriptors(const OwnStack& context) noexcept;

/// Surrounds a call that closes or replaces descriptors. Another thread can be given a number before the call returns,
/// or ask about it just before it is closed, so they are forgotten on both sides.
template <typename Call>
auto closing_descriptors(unsigned first, unsigned last, Call call) {
    remember_standard_files(first, last);
    check_before_closing(first, last);
    forget_descriptors(first, last);
    const auto result = call();
    forget_descriptors(first, last);
    return result;
}
template <typename Call>
auto closing_descriptor(long descriptor, Call call) {
    return closing_descriptors(static_cast<unsigned>(descriptor), static_cast<unsigned>(descriptor), call);
}

}  // namespace strobo::collector

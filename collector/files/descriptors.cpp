#include "collector/files/descriptors.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "collector/files/file_names.h"
#include "collector/sampling/detour_budget.h"
#include "collector/sampling/sampled_thread.h"
#include "collector/store/program_records.h"
#include "collector/system/calibration.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

using Answer = KnownDescriptor::Answer;

/// It is later than the 0 of a caller that has not read the clock.
constexpr Nanoseconds kDueAtEachCall = 1;

/// No place from this one on has been used, so closing a million numbers touches no memory.
std::atomic<unsigned> used_descriptor_places;
/// One for the process, since it can have thousands of threads.
constinit std::atomic<DetourBudget> checks_at_each_call{};
std::atomic<Nanoseconds> last_unseen_change;

void raise_used_places(unsigned places) noexcept {
    for (unsigned used = used_descriptor_places; used < places;) {
        if (used_descriptor_places.compare_exchange_weak(used, places)) return;
    }
}

template <typename Visit>
void for_each_place(unsigned first, unsigned last, Visit visit) noexcept {
    const unsigned used = used_descriptor_places;
    if (first > last) return;
    if (first / kKnownDescriptors != last / kKnownDescriptors) first = 0, last = kKnownDescriptors - 1;
    for (unsigned place = first % kKnownDescriptors; place <= last % kKnownDescriptors && place < used; ++place)
        visit(known_descriptors[place]);
}

/// Nothing if the descriptor is not open, and no label if it has no name to be had.
std::optional<format::Label> read_label(const OwnStack& context, int descriptor) noexcept {
    char target[PATH_MAX];
    long size = 0;
    // The first is quicker, but is empty once the main thread has ended.
    for (const char* folder : {"/proc/self/fd/", "/proc/thread-self/fd/"}) {
        size = raw_call(SYS_readlinkat, AT_FDCWD, Text<48>(folder, descriptor).c_str(), target, sizeof target);
        if (size > 0) return label_for_target(context, {target, static_cast<size_t>(size)});
    }
    if (raw_call(SYS_fcntl, descriptor, F_GETFD) == -EBADF) return std::nullopt;
    return format::Label{};
}

/// It outlasts a rename, and is 0 if it can't be had. A network file system answers from its cache.
uint64_t identity_of_file(int descriptor) noexcept {
    struct statx file {};
    if (raw_call(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_BTIME, &file) != 0)
        return 0;
    // The next file to be made can get the inode number of one that was removed.
    const uint64_t parts[] = {file.stx_dev_major, file.stx_dev_minor, file.stx_ino, file.stx_btime.tv_nsec};
    return settings::hash_of({reinterpret_cast<const char*>(parts), sizeof parts});
}

/// Whether calls may have been counted under `answer` since it was last checked.
bool is_trusted(const KnownDescriptor& known, Answer answer) noexcept {
    return answer.descriptor_plus_one != 0 && known.check_due != kDueAtEachCall;
}

/// `present` is what the descriptor of a trusted answer has just been found to be.
void note_if_replaced(const KnownDescriptor& known, Answer trusted, std::optional<format::Label> present) noexcept {
    // Without /proc there is no name to compare. And another thread may have closed it through libc meanwhile.
    if (present == trusted.label || present == format::Label{} || known.answer.load().generation != trusted.generation)
        return;
    const bool was_renamed = known.identity != 0 && known.identity == identity_of_file(trusted.descriptor());
    if (!was_renamed) record_mixed_up_files();
}

void check_if_trusted(const OwnStack& context, const KnownDescriptor& known) noexcept {
    if (const Answer answer = known.answer; is_trusted(known, answer))
        note_if_replaced(known, answer, read_label(context, answer.descriptor()));
}

Nanoseconds next_check(bool is_file) noexcept {
    const Nanoseconds now = coarse_now();
    // A program that has gone past libc once will probably do so again.
    if (last_unseen_change != 0 && now - last_unseen_change < kSecond) return kDueAtEachCall;
    constexpr int kChecksInABurst = 256;
    DetourBudget budget = checks_at_each_call;
    if (budget.affords(now, kMillisecond, kChecksInABurst)) return checks_at_each_call = budget, kDueAtEachCall;
    // A server can have thousands of sockets, each of which it uses only now and then.
    return now + (is_file ? 20 * kMillisecond : kSecond);
}

/// Runs `job(context)`, and counts the time as the collector's. It does nothing in the child of a vfork, whose
/// descriptors are not those of the memory that it runs in.
template <typename Job>
void with_time_to_ask(Job job) noexcept {
    const int saved_errno = errno;
    with_this_thread([&](const OwnStack& context, SampledThread& thread) {
        const Nanoseconds began = this_process.age();
        const long faults_before = thread.program_region != 0 ? own_usage().ru_minflt : 0;
        job(context);
        if (thread.program_region != 0) collector_faults += own_usage().ru_minflt - faults_before;
        thread.cost.measured += time_spent_since(began);
        thread.cost.calibrated += 2 * calibration::kSystemCall;
    });
    errno = saved_errno;
}

}  // namespace

format::Label ask_kernel_for_label(int descriptor) noexcept {
    if (descriptor < 0) return {};
    format::Label label{};
    with_time_to_ask([&](const OwnStack& context) {
        const unsigned place = descriptor % kKnownDescriptors;
        raise_used_places(place + 1);
        KnownDescriptor& known = known_descriptors[place];
        Answer before = known.answer;
        const std::optional<format::Label> present = read_label(context, descriptor);
        label = present.value_or(format::Label{});
        if (before.descriptor() != descriptor) {
            check_if_trusted(context, known);
        } else if (present != before.label) {
            last_unseen_change = coarse_now();
            if (is_trusted(known, before)) note_if_replaced(known, before, present);
        }
        const bool is_file = label && !is_channel(label);
        const Nanoseconds due = next_check(is_file);
        if (before.descriptor() != descriptor || before.label != label) known.identity = 0;
        if (is_file && due != kDueAtEachCall && known.identity == 0) known.identity = identity_of_file(descriptor);
        known.check_due = due;
        known.answer.compare_exchange_strong(before, {present ? descriptor + 1U : 0, before.generation, label});
    });
    return label;
}

void check_trusted_descriptors(const OwnStack& context) noexcept {
    for_each_place(0, ~0U, [&](const KnownDescriptor& known) { check_if_trusted(context, known); });
}

void check_before_closing(unsigned first, unsigned last) noexcept {
    for_each_place(first, last, [](const KnownDescriptor& known) {
        const Answer answer = known.answer;
        if (!is_trusted(known, answer)) return;
        // This is several times as quick as asking for the path, and a program can close a file every few microseconds.
        if (known.identity != 0 && !is_confined && known.identity == identity_of_file(answer.descriptor())) return;
        with_time_to_ask([&](const OwnStack& context) { check_if_trusted(context, known); });
    });
}

void note_new_descriptor(int descriptor) noexcept {
    if (descriptor < 0) return;
    for_each_place(descriptor, descriptor, [&](const KnownDescriptor& known) {
        const Answer answer = known.answer;
        if (answer.descriptor() == descriptor && !is_confined) last_unseen_change = coarse_now();
        if (!is_trusted(known, answer)) return;
        with_time_to_ask([&](const OwnStack& context) {
            answer.descriptor() == descriptor ? record_mixed_up_files() : check_if_trusted(context, known);
        });
    });
    forget_descriptors(descriptor, descriptor);
}

void forget_descriptors(unsigned first, unsigned last) noexcept {
    for_each_place(first, last, [](KnownDescriptor& known) {
        Answer before = known.answer;
        while (!known.answer.compare_exchange_weak(before, {0, static_cast<uint16_t>(before.generation + 1), {}}))
            continue;
    });
}

}  // namespace strobo::collector

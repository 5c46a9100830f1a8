#include "collector/files/descriptors.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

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
/// The threads share these, since there can be thousands.
constinit std::atomic<DetourBudget> path_checks{}, identity_checks{};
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

/// Ten times as quick as reading the path.
bool has_same_file(const KnownDescriptor& known, int descriptor) noexcept {
    return known.identity != 0 && !is_confined && known.identity == identity_of_file(descriptor);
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
    const bool was_renamed = has_same_file(known, trusted.descriptor());
    if (!was_renamed) record_mixed_up_files();
}

void check_if_trusted(const OwnStack& context, const KnownDescriptor& known) noexcept {
    if (const Answer answer = known.answer; is_trusted(known, answer))
        note_if_replaced(known, answer, read_label(context, answer.descriptor()));
}

bool spend(std::atomic<DetourBudget>& shared, Nanoseconds now, Nanoseconds interval, int burst) noexcept {
    DetourBudget budget = shared.load(std::memory_order_relaxed);
    if (!budget.affords(now, interval, burst)) return false;
    shared.store(budget, std::memory_order_relaxed);
    return true;
}

Nanoseconds length_of_trust(format::Label label) noexcept {
    // A server can have thousands of sockets, each of which it uses only now and then.
    return label && !is_channel(label) ? 20 * kMillisecond : kSecond;
}

/// Whether it has had over about 10,000 calls a second, up to now. It would use up the budgets of the others, and still
/// have most of its calls unchecked.
bool is_busy(const KnownDescriptor& known, format::Label label, Nanoseconds now) noexcept {
    constexpr Nanoseconds kSlowestCall = 100 * kMicrosecond, kJustNow = 12 * kMillisecond;
    constexpr Nanoseconds kMeanSteps = 1024;
    const Nanoseconds calls = known.random_checks * kMeanSteps / steps_of_call(label);
    return calls * kSlowestCall > length_of_trust(label) && now - known.check_due < kJustNow;
}

void plan_identity_check(KnownDescriptor& known, format::Label label, Nanoseconds now) noexcept {
    // A program that has gone past libc once will probably do so again.
    const bool is_suspect = known.is_closing || (last_unseen_change != 0 && now - last_unseen_change < kSecond);
    // At this rate the checks take about 1% of one CPU.
    constexpr Nanoseconds kInterval = 33 * kMicrosecond;
    const int burst = 512 * steps_of_call(label);
    const bool checks_each_call = is_suspect || (known.identity != 0 && !is_busy(known, label, now) &&
                                                 spend(identity_checks, now, kInterval, burst));
    known.check_due.store(checks_each_call ? kDueAtEachCall : now + length_of_trust(label), std::memory_order_relaxed);
    known.random_checks.store(0, std::memory_order_relaxed);
}

void plan_path_check(KnownDescriptor& known, format::Label label, Nanoseconds now) noexcept {
    // Only the path shows a new name, which a pipe or a socket can't get.
    const bool needs_path = known.identity == 0 || (label && !is_channel(label));
    constexpr int kBurst = 256;
    if (needs_path && !is_busy(known, label, now) && spend(path_checks, now, kMillisecond, kBurst)) {
        known.path_due = known.check_due = kDueAtEachCall;
    } else {
        known.path_due = now + length_of_trust(label);
        plan_identity_check(known, label, now);
    }
}

/// From 1 to 2,048, so that no rhythm of the program's can avoid the checks.
int random_steps() noexcept {
    static constinit thread_local uint64_t state = 0;
    state = (state == 0 ? monotonic_now() : state) * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>(state >> 53) + 1;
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

format::Label ask_kernel_for_label(int descriptor) noexcept {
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
        known.identity = identity_of_file(descriptor);
        plan_path_check(known, label, coarse_now());
        known.answer.compare_exchange_strong(before, {present ? descriptor + 1U : 0, before.generation, label});
    });
    return label;
}

}  // namespace

format::Label checked_label(int descriptor) noexcept {
    if (descriptor < 0) return {};
    KnownDescriptor& known = known_descriptors[descriptor % kKnownDescriptors];
    const Answer answer = known.answer;
    const Nanoseconds now = coarse_now();
    if (answer.descriptor() != descriptor) return ask_kernel_for_label(descriptor);
    const bool is_random_check = now < known.check_due;
    if (is_random_check) {
        steps_until_random_check = random_steps();
        ++known.random_checks;
    }
    if ((!is_random_check && now >= known.path_due) || !has_same_file(known, descriptor))
        return ask_kernel_for_label(descriptor);
    if (!is_random_check) plan_identity_check(known, answer.label, now);
    if (this_thread != nullptr) this_thread->cost.calibrated += calibration::kSystemCall;
    return answer.label;
}

void check_trusted_descriptors(const OwnStack& context) noexcept {
    for_each_place(0, ~0U, [&](const KnownDescriptor& known) { check_if_trusted(context, known); });
}

void check_before_closing(unsigned first, unsigned last) noexcept {
    for_each_place(first, last, [](const KnownDescriptor& known) {
        const Answer answer = known.answer;
        if (!is_trusted(known, answer) || has_same_file(known, answer.descriptor())) return;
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

void note_renaming() noexcept {
    for_each_place(0, ~0U, [](KnownDescriptor& known) {
        const Answer answer = known.answer;
        if (answer.descriptor_plus_one == 0 || is_channel(answer.label)) return;
        known.path_due = kDueAtEachCall;
        if (is_trusted(known, answer)) known.check_due = kDueAtEachCall + 1;
    });
}

void forget_descriptors(unsigned first, unsigned last, bool are_closing) noexcept {
    for_each_place(first, last, [&](KnownDescriptor& known) {
        known.is_closing.store(are_closing, std::memory_order_relaxed);
        known.random_checks.store(0, std::memory_order_relaxed);
        Answer before = known.answer;
        while (!known.answer.compare_exchange_weak(before, {0, static_cast<uint16_t>(before.generation + 1), {}}))
            continue;
    });
}

}  // namespace strobo::collector

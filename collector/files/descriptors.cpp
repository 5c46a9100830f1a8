#include "collector/files/descriptors.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "collector/files/file_names.h"
#include "collector/sampling/sampled_thread.h"
#include "collector/system/calibration.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

/// No place from this one on has been used, so closing a million numbers touches no memory.
std::atomic<unsigned> used_descriptor_places;

void raise_used_places(unsigned places) noexcept {
    for (unsigned used = used_descriptor_places; used < places;) {
        if (used_descriptor_places.compare_exchange_weak(used, places)) return;
    }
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

}  // namespace

format::Label ask_kernel_for_label(int descriptor) noexcept {
    if (descriptor < 0) return {};
    const int saved_errno = errno;
    std::optional<format::Label> label;
    // This does nothing in the child of a vfork, whose descriptors are not those of the memory that it runs in.
    with_this_thread([&](const OwnStack& context, SampledThread& thread) {
        const Nanoseconds began = this_process.age();
        const long faults_before = thread.program_region != 0 ? own_usage().ru_minflt : 0;
        const unsigned place = descriptor % kKnownDescriptors;
        raise_used_places(place + 1);
        KnownDescriptor& known = known_descriptors[place];
        KnownDescriptor::Answer before = known.answer;
        label = read_label(context, descriptor);
        // A server can have thousands of sockets, each of which it uses only now and then.
        const bool is_file = label && *label && !is_channel(*label);
        known.check_due = coarse_now() + (is_file ? 20 * kMillisecond : kSecond);
        known.answer.compare_exchange_strong(
            before, {label ? descriptor + 1U : 0, before.generation, label.value_or(format::Label{})});
        if (thread.program_region != 0) collector_faults += own_usage().ru_minflt - faults_before;
        thread.cost.measured += time_spent_since(began);
        thread.cost.calibrated += 2 * calibration::kSystemCall;
    });
    errno = saved_errno;
    return label.value_or(format::Label{});
}

void forget_descriptors(unsigned first, unsigned last) noexcept {
    const unsigned used = used_descriptor_places;
    if (first > last) return;
    if (first / kKnownDescriptors != last / kKnownDescriptors) first = 0, last = kKnownDescriptors - 1;
    for (unsigned place = first % kKnownDescriptors; place <= last % kKnownDescriptors && place < used; ++place) {
        std::atomic<KnownDescriptor::Answer>& answer = known_descriptors[place].answer;
        KnownDescriptor::Answer before = answer;
        while (!answer.compare_exchange_weak(before, {0, static_cast<uint16_t>(before.generation + 1), {}})) continue;
    }
}

}  // namespace strobo::collector

#include "collector/files/standard_streams.h"

#include <error.h>

#include "collector/files/stream_buffer.h"
#include "collector/system/text.h"

extern "C" {
extern FILE libc_stdout asm("_IO_2_1_stdout_");
extern FILE libc_stderr asm("_IO_2_1_stderr_");
}

namespace strobo::collector {
namespace {

constinit std::atomic<format::Label> standard_files[std::tuple_size_v<StandardFiles>]{};

/// A stream gets its orientation when it is first used. `error` flushes stdout, and so does a read from a terminal if
/// stdout is line-buffered.
bool may_have_unseen_writes(const FILE& stream, bool is_for_errors) noexcept {
    return has_descriptor(&stream) && stream._mode != 0 &&
           (is_for_errors || error_message_count != 0 || libc_may_print_help ||
            (stream._flags & StreamBuffer::kLineBuffered) != 0);
}

/// The program can point stdout and stderr at other streams, and can then free those.
template <typename Visit>
void visit_descriptors_with_unseen_writes(Visit visit) noexcept {
    constexpr unsigned kMagicMask = 0xffff0000, kMagic = 0xfbad0000;
    for (const auto& [first, present] : {std::pair(&libc_stdout, stdout), std::pair(&libc_stderr, stderr)}) {
        const bool is_for_errors = first == &libc_stderr;
        if (may_have_unseen_writes(*first, is_for_errors)) visit(first->_fileno);
        if (present == first) continue;
        alignas(FILE) char bytes[sizeof(FILE)];
        const auto* copy = reinterpret_cast<const FILE*>(bytes);
        if (copy_if_readable(bytes, address_of(present), sizeof bytes) && (copy->_flags & kMagicMask) == kMagic &&
            may_have_unseen_writes(*copy, is_for_errors))
            visit(copy->_fileno);
    }
}

void add_standard_file(format::Label label) noexcept {
    for (std::atomic<format::Label>& place : standard_files) {
        format::Label found{};
        if (!label || place.compare_exchange_strong(found, label) || found.number() == label.number()) return;
    }
}

}  // namespace

void remember_standard_files(unsigned first, unsigned last) noexcept {
    if (thread_that_counts() == nullptr) return;
    visit_descriptors_with_unseen_writes([&](int descriptor) {
        if (const auto number = static_cast<unsigned>(descriptor); number >= first && number <= last)
            add_standard_file(label_of_descriptor(descriptor, coarse_now()));
    });
}

StandardFiles files_of_unseen_writes(const OwnStack& context) noexcept {
    visit_descriptors_with_unseen_writes([&](int descriptor) {
        char target[PATH_MAX];
        const Text<64> link("/proc/self/fd/", descriptor);
        const long length = raw_call(SYS_readlinkat, AT_FDCWD, link.c_str(), &target[0], sizeof target);
        if (length > 0) add_standard_file(label_for_target(context, {target, static_cast<size_t>(length)}));
    });
    StandardFiles labels{};
    for (size_t i = 0; i < labels.size(); ++i) labels[i] = standard_files[i];
    return labels;
}

void forget_standard_files() noexcept {
    for (std::atomic<format::Label>& place : standard_files) place = format::Label{};
}

}  // namespace strobo::collector

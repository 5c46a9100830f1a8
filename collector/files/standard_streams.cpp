#include "collector/files/standard_streams.h"

#include <error.h>

#include "collector/files/stream_buffer.h"
#include "collector/system/text.h"

// The program can point stdout and stderr at streams that it then frees. These two always exist.
extern "C" {
extern FILE libc_stdout asm("_IO_2_1_stdout_");
extern FILE libc_stderr asm("_IO_2_1_stderr_");
}

namespace strobo::collector {
namespace {

constinit std::atomic<format::Label> standard_files[std::tuple_size_v<StandardFiles>]{};

/// A stream gets its orientation when it is first used. `error` flushes stdout, and so does a read from a terminal if
/// stdout is line-buffered.
bool may_have_unseen_writes(const FILE& stream) noexcept {
    if (!has_descriptor(&stream) || stream._mode == 0) return false;
    return &stream == &libc_stderr || error_message_count != 0 || (stream._flags & StreamBuffer::kLineBuffered) != 0;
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
    for (const FILE* stream : {&libc_stdout, &libc_stderr}) {
        const auto descriptor = static_cast<unsigned>(stream->_fileno);
        if (descriptor >= first && descriptor <= last && may_have_unseen_writes(*stream))
            add_standard_file(label_of_descriptor(stream->_fileno, coarse_now()));
    }
}

StandardFiles files_of_unseen_writes(const OwnStack& context) noexcept {
    for (const FILE* stream : {&libc_stdout, &libc_stderr}) {
        if (!may_have_unseen_writes(*stream)) continue;
        char target[PATH_MAX];
        const Text<64> link("/proc/self/fd/", stream->_fileno);
        const long length = raw_call(SYS_readlinkat, AT_FDCWD, link.c_str(), &target[0], sizeof target);
        if (length > 0) add_standard_file(label_for_target(context, {target, static_cast<size_t>(length)}));
    }
    StandardFiles labels{};
    for (size_t i = 0; i < labels.size(); ++i) labels[i] = standard_files[i];
    return labels;
}

void forget_standard_files() noexcept {
    for (std::atomic<format::Label>& place : standard_files) place = format::Label{};
}

}  // namespace strobo::collector

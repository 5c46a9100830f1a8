// Calls of libc's that move a file's bytes and don't say how many. Their wrappers make that file's figures missing.

#include "collector/files/stream_calls.h"
#include "collector/interpose/next_symbol.h"

namespace strobo::collector {
namespace {

/// A call that only took from what the buffer held has read nothing.
StreamTransfers after_unmeasured_input(const StreamBuffer& before, const StreamBuffer& after, long /*result*/) {
    const bool kept_to_buffer = after.unread > 0 && after.unread < before.unread && after.filled == before.filled;
    return {kept_to_buffer ? Transfer{} : kUnknownTransfer, flushed(before.unwritten - after.unwritten, false)};
}

/// A call that only added to what the buffer held has written nothing.
StreamTransfers after_unmeasured_output(const StreamBuffer& before, const StreamBuffer& after, long /*result*/) {
    const bool kept_to_buffer = before.unwritten > 0 && after.unwritten > before.unwritten;
    return {.out = kept_to_buffer ? Transfer{} : kUnknownTransfer};
}

template <typename Call, typename Account>
long watch_unmeasured(const void* function, FILE* stream, Call call, Account account) {
    SampledThread* thread = thread_that_counts();
    // Another library's function of such a name says nothing about the rest of stdio.
    if (thread == nullptr || !code_of_libc.holds(address_of(function)) || !has_descriptor(stream)) return call();
    return watch_stream(
        *thread, function, *stream, Locking::by_libc, [](const StreamBuffer&) { return Timing::within_budget; }, call,
        account);
}

void count_unmeasured_write(const void* function, long descriptor) noexcept {
    SampledThread* thread = thread_that_counts();
    if (thread == nullptr || !code_of_libc.holds(address_of(function))) return;
    const format::Label label = label_of_descriptor(static_cast<int>(descriptor), coarse_now());
    count_transfer(*thread, function, label, Direction::out, kUnknownTransfer);
}

}  // namespace

#define STROBO_UNMEASURED(name, stream, account)                                  \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e) {             \
        const auto next = next_##name();                                          \
        return watch_unmeasured(                                                  \
            code_of(next), stream, [&] { return next(a, b, c, d, e); }, account); \
    }
#define STROBO_UNMEASURED_INPUT(name, stream) STROBO_UNMEASURED(name, stream, after_unmeasured_input)
#define STROBO_UNMEASURED_OUTPUT(name, stream) STROBO_UNMEASURED(name, stream, after_unmeasured_output)
#define STROBO_UNMEASURED_WRITE(name, descriptor)                     \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e) { \
        count_unmeasured_write(code_of(next_##name()), descriptor);   \
        return next_##name()(a, b, c, d, e);                          \
    }

STROBO_UNMEASURED_INPUT(fgetpwent, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(fgetpwent_r, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(fgetgrent, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(fgetgrent_r, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(fgetspent, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(fgetspent_r, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(fgetsgent, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(fgetsgent_r, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(getmntent, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(getmntent_r, pointer_to<FILE>(a))
STROBO_UNMEASURED_INPUT(gets, stdin)
STROBO_UNMEASURED_INPUT(__gets_chk, stdin)
STROBO_UNMEASURED_OUTPUT(putpwent, pointer_to<FILE>(b))
STROBO_UNMEASURED_OUTPUT(putgrent, pointer_to<FILE>(b))
STROBO_UNMEASURED_OUTPUT(putspent, pointer_to<FILE>(b))
STROBO_UNMEASURED_OUTPUT(putsgent, pointer_to<FILE>(b))
STROBO_UNMEASURED_OUTPUT(malloc_info, pointer_to<FILE>(b))
STROBO_UNMEASURED_OUTPUT(addmntent, pointer_to<FILE>(a))
STROBO_UNMEASURED_OUTPUT(argp_help, pointer_to<FILE>(b))
STROBO_UNMEASURED_OUTPUT(argp_state_help, pointer_to<FILE>(b))

STROBO_WRAP(long, argp_parse, long a, long b, long c, long d, long e, long f) {
    libc_may_print_help = true;
    return next_argp_parse()(a, b, c, d, e, f);
}

// These can go around the stream, so standard_streams.h would not know that it has been used.
STROBO_UNMEASURED_WRITE(perror, STDERR_FILENO)
STROBO_UNMEASURED_WRITE(psiginfo, STDERR_FILENO)
STROBO_UNMEASURED_WRITE(herror, STDERR_FILENO)
STROBO_UNMEASURED_WRITE(backtrace_symbols_fd, c)

}  // namespace strobo::collector

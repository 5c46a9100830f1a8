// Calls that flush, move or close a FILE.

#include "collector/files/stream_calls.h"
#include "collector/interpose/next_symbol.h"

namespace strobo::collector {
namespace {

using Flush = int (*)(FILE*);

/// `call` does nothing but write out the buffer.
template <typename Call>
[[gnu::always_inline]] inline int watch_flush(SampledThread& thread, Flush function, FILE& stream, Locking locking,
                                              Call call) {
    return watch_stream(
        thread, code_of(function), stream, locking,
        [&](const StreamBuffer& before) {
            return before.unwritten > 0 || is_wide(stream) ? Timing::within_budget : Timing::never;
        },
        call,
        [](const StreamBuffer& before, const StreamBuffer& /*after*/, int result) {
            return StreamTransfers{.out = flushed(before.unwritten, result == EOF)};
        });
}

/// Flushes the streams that have all of `flags`, in libc's order. That leaves libc only those that have no descriptor
/// or are wide.
int flush_one_by_one(Flush next, int flags = 0) {
    struct Progress {
        Flush next;
        int flags;
        int result;
    } progress{next, flags, 0};
    const auto flush_one = [](FILE& stream, void* argument) {
        const Flush function = static_cast<Progress*>(argument)->next;
        int& result = static_cast<Progress*>(argument)->result;
        if ((static_cast<Progress*>(argument)->flags & ~stream._flags) != 0) return;
        const auto has_output = [&] { return !is_wide(stream) && stream._IO_write_ptr > stream._IO_write_base; };
        SampledThread* thread = thread_that_watches(code_of(function), &stream);
        if (thread == nullptr || !has_output()) return;
        const auto call = [&] { return has_output() ? function(&stream) : 0; };
        if (watch_flush(*thread, function, stream, Locking::by_libc, call) == EOF) result = EOF;
    };
    if (thread_that_counts() != nullptr) for_each_stream(flush_one, &progress);
    return progress.result;
}

int flush_all(Flush next) {
    const int result = flush_one_by_one(next);
    return next(nullptr) == EOF ? EOF : result;
}

using SetBuffer = int (*)(FILE*, long, long, long);

/// libc writes out the old buffer if it replaces it.
[[gnu::noinline]] int set_buffer(FILE* stream, long a, long b, long c, SetBuffer next) {
    SampledThread* thread = thread_that_watches(code_of(next), stream);
    if (thread == nullptr) return next(stream, a, b, c);
    return watch_stream(
        *thread, code_of(next), *stream, Locking::by_libc,
        [](const StreamBuffer& before) { return before.unwritten > 0 ? Timing::within_budget : Timing::never; },
        [&] { return next(stream, a, b, c); },
        [](const StreamBuffer& before, const StreamBuffer& after, int /*result*/) {
            return StreamTransfers{
                .out = flushed(before.unwritten - after.unwritten, after.has(StreamBuffer::kHasFailed))};
        });
}

[[gnu::noinline]] int flush_stream(FILE* stream, Flush next, Locking locking) {
    if (stream == nullptr) return flush_all(next);
    SampledThread* thread = thread_that_watches(code_of(next), stream);
    return thread == nullptr ? next(stream)
                             : watch_flush(*thread, next, *stream, locking, [&] { return next(stream); });
}

using Seek = int (*)(FILE*, long, long);

[[gnu::noinline]] int seek_stream(FILE* stream, long a, long b, Seek next, bool has_origin) {
    SampledThread* thread = thread_that_watches(code_of(next), stream);
    if (thread == nullptr) return next(stream, a, b);
    return watch_stream(
        *thread, code_of(next), *stream, Locking::by_libc, [](const StreamBuffer&) { return Timing::within_budget; },
        [&] { return next(stream, a, b); },
        [&](const StreamBuffer& before, const StreamBuffer& after, int result) {
            if (has_origin && result != 0) return after_input(before, after, before.unread - after.unread);
            return after_seek(before, after, has_origin && static_cast<int>(b) == SEEK_CUR);
        });
}

/// The stream is gone afterwards. `has_failed(result)` says whether its last write may have.
template <typename Call, typename HasFailed>
[[gnu::always_inline]] inline auto close_stream(const void* function, FILE* stream, bool may_be_timed, Call call,
                                                HasFailed has_failed) {
    if (!has_descriptor(stream)) return call();
    const int descriptor = stream->_fileno;
    const auto closing = [&] { return closing_descriptor(descriptor, call); };
    SampledThread* thread = thread_that_counts();
    StreamTransfers transfers = transfers_of_closing(*stream);
    if (thread == nullptr || transfers.in.calls + transfers.out.calls == 0) return closing();
    const Nanoseconds now = coarse_now();
    const format::Label label = label_of_descriptor(descriptor, now);
    const auto result = may_be_timed ? frequent_call(*thread, function, {label, now}, closing) : closing();
    if (has_failed(result) && transfers.out.calls > 0) transfers.out = kUnknownTransfer;
    count_stream_transfers(*thread, function, label, transfers);
    return result;
}

}  // namespace

STROBO_WRAP(int, fflush, FILE* stream) { return flush_stream(stream, next_fflush(), Locking::by_libc); }
STROBO_WRAP(int, fflush_unlocked, FILE* stream) {
    return flush_stream(stream, next_fflush_unlocked(), Locking::by_caller);
}

STROBO_WRAP(int, fcloseall, void) {
    const int result = code_of_libc.holds(address_of(code_of(next_fcloseall()))) ? flush_one_by_one(next_fflush()) : 0;
    return next_fcloseall()() == EOF ? EOF : result;
}
STROBO_WRAP(void, _flushlbf, void) {
    if (code_of_libc.holds(address_of(code_of(next__flushlbf()))))
        flush_one_by_one(next_fflush(), StreamBuffer::kLineBuffered);
    next__flushlbf()();
}

#define STROBO_SET_BUFFER(name) \
    STROBO_WRAP(int, name, FILE* stream, long a, long b, long c) { return set_buffer(stream, a, b, c, next_##name()); }

STROBO_SET_BUFFER(setvbuf)
STROBO_SET_BUFFER(setbuf)
STROBO_SET_BUFFER(setbuffer)

#define STROBO_SEEK(name, has_origin)                                \
    STROBO_WRAP(int, name, FILE* stream, long a, long b) {           \
        return seek_stream(stream, a, b, next_##name(), has_origin); \
    }

STROBO_SEEK(fseek, true)
STROBO_SEEK(fseeko, true)
STROBO_SEEK(fseeko64, true)
STROBO_SEEK(fsetpos, false)
STROBO_SEEK(fsetpos64, false)
STROBO_SEEK(rewind, false)

// pclose waits for a process, which is no time spent on a file.
#define STROBO_CLOSE_STREAM(name, may_be_timed)                                                  \
    STROBO_WRAP(int, name, FILE* stream) {                                                       \
        return close_stream(                                                                     \
            code_of(next_##name()), stream, may_be_timed, [&] { return next_##name()(stream); }, \
            [](int result) { return result == EOF; });                                           \
    }
#define STROBO_REOPEN(name)                                                                           \
    STROBO_WRAP(FILE*, name, const char* path, const char* mode, FILE* stream) {                      \
        return close_stream(                                                                          \
            code_of(next_##name()), stream, false, [&] { return next_##name()(path, mode, stream); }, \
            [](FILE*) { return false; });                                                             \
    }

STROBO_CLOSE_STREAM(fclose, true)
STROBO_CLOSE_STREAM(pclose, false)
STROBO_CLOSE_STREAM(endmntent, false)
STROBO_REOPEN(freopen)
STROBO_REOPEN(freopen64)

}  // namespace strobo::collector

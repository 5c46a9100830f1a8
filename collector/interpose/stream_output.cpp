// Calls that write to a FILE. The inline putc of a binary fills the buffer itself, and calls __overflow when it is
// full.

#include <cstring>

#include "collector/interpose/variadic.h"

namespace strobo::collector {
namespace {

/// libc's search is many times as quick as the collector's own strlen.
int64_t length_of(const char* text) noexcept { return static_cast<const char*>(rawmemchr(text, 0)) - text; }

/// `size()` gives the bytes that the call is to put, and `succeeded(result)` whether it has.
template <typename Size, typename Call, typename Succeeded>
[[gnu::always_inline]] inline auto put_known_size(const void* function, FILE* stream, Locking locking, Pieces pieces,
                                                  Size size, Call call, Succeeded succeeded) {
    SampledThread* thread = thread_that_watches(function, stream);
    if (thread == nullptr) return call();
    const int64_t bytes = size();
    return watch_stream(
        *thread, function, *stream, locking,
        [&](const StreamBuffer& before) { return bytes <= before.room ? Timing::never : Timing::within_budget; }, call,
        [&](const StreamBuffer& before, const StreamBuffer& after, auto result) {
            return after_output(before, after, succeeded(result) ? bytes : -1, pieces);
        });
}

constexpr auto is_not_eof = [](int result) { return result != EOF; };

using PutCharacter = int (*)(int, FILE*);

[[gnu::noinline]] int watch_character(int character, FILE* stream, PutCharacter next, Locking locking) {
    return put_known_size(
        code_of(next), stream, locking, Pieces::character, [] { return 1; }, [&] { return next(character, stream); },
        is_not_eof);
}

[[gnu::always_inline]] inline int put_character(int character, FILE* stream, PutCharacter next, Locking locking) {
    if (stream->_IO_write_ptr < stream->_IO_write_end && !needs_lock(*stream, locking)) return next(character, stream);
    return watch_character(character, stream, next, locking);
}

using PutText = int (*)(const char*, FILE*);

[[gnu::noinline]] int put_text(const char* text, FILE* stream, PutText next, Locking locking, bool adds_newline) {
    return put_known_size(
        code_of(next), stream, locking, adds_newline ? Pieces::several : Pieces::one,
        [&] { return length_of(text) + (adds_newline ? 1 : 0); }, [&] { return next(text, stream); }, is_not_eof);
}

using PutItems = size_t (*)(const void*, size_t, size_t, FILE*);

[[gnu::noinline]] size_t put_items(const void* items, size_t size, size_t count, FILE* stream, PutItems next,
                                   Locking locking) {
    return put_known_size(
        code_of(next), stream, locking, Pieces::one, [&] { return static_cast<int64_t>(size * count); },
        [&] { return next(items, size, count, stream); }, [&](size_t result) { return result == count; });
}

template <typename Call>
[[gnu::always_inline]] inline int print_to_stream(const void* function, FILE* stream, Call call) {
    SampledThread* thread = thread_that_watches(function, stream);
    if (thread == nullptr) return call();
    return watch_stream(
        *thread, function, *stream, Locking::by_libc,
        [](const StreamBuffer& before) { return timing_with(before.room); }, call,
        [](const StreamBuffer& before, const StreamBuffer& after, int bytes) {
            return after_output(before, after, bytes, Pieces::several);
        });
}

/// libc makes a stream for this one call.
template <typename Call>
[[gnu::always_inline]] inline int print_to_descriptor(const void* function, int descriptor, Call call) {
    SampledThread* thread = thread_that_counts();
    if (thread == nullptr || !code_of_libc.holds(address_of(function))) return call();
    const Nanoseconds now = coarse_now();
    const format::Label label = label_of_descriptor(descriptor, now);
    const int bytes = frequent_call(*thread, function, {label, now}, call);
    constexpr int kSmallestBuffer = 128;
    const auto kind = bytes <= kSmallestBuffer ? format::LabelKind::file : format::LabelKind::file_calls_unknown;
    if (bytes != 0)
        count_transfer(*thread, function, label, Direction::out,
                       bytes < 0 ? kUnknownTransfer : Transfer{1, bytes, kind});
    return bytes;
}

}  // namespace

// Those that write to stdout ignore the stream that they are passed.
#define STROBO_PUT_CHARACTER(name, locking, target)                               \
    STROBO_WRAP(int, name, int character, FILE* stream) {                         \
        return put_character(character, target, next_##name(), Locking::locking); \
    }
#define STROBO_PUT_TEXT(name, locking, target, adds_newline)                          \
    STROBO_WRAP(int, name, const char* text, FILE* stream) {                          \
        return put_text(text, target, next_##name(), Locking::locking, adds_newline); \
    }
#define STROBO_PUT_ITEMS(name, locking)                                                     \
    STROBO_WRAP(size_t, name, const void* items, size_t size, size_t count, FILE* stream) { \
        return put_items(items, size, count, stream, next_##name(), Locking::locking);      \
    }

STROBO_PUT_CHARACTER(fputc, by_libc, stream)
STROBO_PUT_CHARACTER(putc, by_libc, stream)
STROBO_PUT_CHARACTER(_IO_putc, by_libc, stream)
STROBO_PUT_CHARACTER(fputc_unlocked, by_caller, stream)
STROBO_PUT_CHARACTER(putc_unlocked, by_caller, stream)
STROBO_PUT_CHARACTER(putchar, by_libc, stream = stdout)
STROBO_PUT_CHARACTER(putchar_unlocked, by_caller, stream = stdout)
STROBO_PUT_TEXT(fputs, by_libc, stream, false)
STROBO_PUT_TEXT(fputs_unlocked, by_caller, stream, false)
STROBO_PUT_TEXT(puts, by_libc, stream = stdout, true)
STROBO_PUT_ITEMS(fwrite, by_libc)
STROBO_PUT_ITEMS(fwrite_unlocked, by_caller)

STROBO_WRAP(int, putw, int word, FILE* stream) {
    return put_known_size(
        code_of(next_putw()), stream, Locking::by_libc, Pieces::one, [] { return int64_t{sizeof(int)}; },
        [&] { return next_putw()(word, stream); }, is_not_eof);
}

STROBO_WRAP(int, __overflow, FILE* stream, int character) {
    const auto next = next___overflow();
    SampledThread* thread = thread_that_watches(code_of(next), stream);
    if (thread == nullptr) return next(stream, character);
    return watch_stream(
        *thread, code_of(next), *stream, Locking::by_caller, [](const StreamBuffer&) { return Timing::within_budget; },
        [&] { return next(stream, character); },
        [&](const StreamBuffer& before, const StreamBuffer& after, int result) {
            return after_output(before, after, result == EOF ? -1 : character != EOF ? 1 : 0, Pieces::character);
        });
}

STROBO_WRAP_FORMATTED(printf, vprintf, print_to_stream, stdout, (const char* text), (text))
STROBO_WRAP_FORMATTED(__printf_chk, __vprintf_chk, print_to_stream, stdout, (long flag, const char* text), (flag, text))
STROBO_WRAP_FORMATTED(fprintf, vfprintf, print_to_stream, stream, (FILE * stream, const char* text), (stream, text))
STROBO_WRAP_FORMATTED(__fprintf_chk, __vfprintf_chk, print_to_stream, stream,
                      (FILE * stream, long flag, const char* text), (stream, flag, text))
STROBO_WRAP_FORMATTED(dprintf, vdprintf, print_to_descriptor, static_cast<int>(to), (long to, const char* text),
                      (to, text))
STROBO_WRAP_FORMATTED(__dprintf_chk, __vdprintf_chk, print_to_descriptor, static_cast<int>(to),
                      (long to, long flag, const char* text), (to, flag, text))

}  // namespace strobo::collector

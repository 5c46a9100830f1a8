// Calls that read from a FILE. The inline getc of a binary empties the buffer itself, and then calls __uflow.

#include <cstring>

#include "collector/interpose/variadic.h"

namespace strobo::collector {
namespace {

/// `size` is the most that the call takes, and `taken(result)` what it took.
template <typename Call, typename Taken>
[[gnu::always_inline]] inline auto get_from(SampledThread& thread, const void* function, FILE& stream, Locking locking,
                                            std::optional<size_t> size, Call call, Taken taken) {
    const auto timing_for = [&](const StreamBuffer& before) {
        if (!size) return timing_with(before.unread);
        return *size <= static_cast<size_t>(before.unread) ? Timing::never : Timing::within_budget;
    };
    return watch_stream(thread, function, stream, locking, timing_for, call,
                        [&](const StreamBuffer& before, const StreamBuffer& after, auto result) {
                            return after_input(before, after, taken(result));
                        });
}

using GetCharacter = int (*)(FILE*);

[[gnu::noinline]] int watch_next_character(FILE* stream, GetCharacter next, Locking locking) {
    SampledThread* thread = thread_that_watches(code_of(next), stream);
    if (thread == nullptr) return next(stream);
    return get_from(
        *thread, code_of(next), *stream, locking, 1, [&] { return next(stream); },
        [](int result) { return result != EOF ? 1 : 0; });
}

[[gnu::always_inline]] inline int get_character(FILE* stream, GetCharacter next, Locking locking) {
    if (stream->_IO_read_ptr < stream->_IO_read_end && !needs_lock(*stream, locking)) return next(stream);
    return watch_next_character(stream, next, locking);
}

/// `call(size, count)` reads the items.
template <typename Call>
[[gnu::always_inline]] inline size_t get_items(const void* function, FILE* stream, Locking locking, size_t size,
                                               size_t count, Call call) {
    SampledThread* thread = thread_that_watches(function, stream);
    size_t wanted = 0;
    if (thread == nullptr || __builtin_mul_overflow(size, count, &wanted) || wanted == 0) return call(size, count);
    // libc reads bytes and then divides. Asking it for bytes shows what it took of a last item that is not whole.
    const size_t bytes = get_from(
        *thread, function, *stream, locking, wanted, [&] { return call(1, wanted); },
        [](size_t taken) { return static_cast<int64_t>(taken); });
    return bytes == wanted ? count : bytes / size;
}

/// A line can hold null bytes. It ends with a newline, with its room, or with the file.
int64_t length_of_line(const char* line, int room, const FILE& stream) noexcept {
    const char* const last = line + room - 1;
    const char* end = strchrnul(line, '\n');
    while (*end != '\n' && end < last && (stream._flags & (StreamBuffer::kAtEnd | StreamBuffer::kHasFailed)) == 0)
        end = strchrnul(end + 1, '\n');
    return end - line + (*end == '\n' ? 1 : 0);
}

template <typename Call>
[[gnu::always_inline]] inline char* get_line(const void* function, FILE* stream, Locking locking, int room, Call call) {
    SampledThread* thread = thread_that_watches(function, stream);
    if (thread == nullptr) return call();
    return get_from(*thread, function, *stream, locking, std::nullopt, call,
                    [&](const char* line) { return line != nullptr ? length_of_line(line, room, *stream) : 0; });
}

using GetDelimited = long (*)(long, long, long, long);

[[gnu::noinline]] long get_delimited(long a, long b, long c, long d, GetDelimited next, FILE* stream) {
    SampledThread* thread = thread_that_watches(code_of(next), stream);
    if (thread == nullptr) return next(a, b, c, d);
    return get_from(
        *thread, code_of(next), *stream, Locking::by_libc, std::nullopt, [&] { return next(a, b, c, d); },
        [](long length) { return std::max(length, 0L); });
}

template <typename Call>
[[gnu::always_inline]] inline int scan_stream(const void* function, FILE* stream, Call call) {
    SampledThread* thread = thread_that_watches(function, stream);
    if (thread == nullptr) return call();
    // The kernel answers this from the descriptor, without asking the file system.
    const auto offset_now = [&] { return is_confined ? -1 : raw_call(SYS_lseek, stream->_fileno, 0, SEEK_CUR); };
    long offset = -1;
    const auto timing_for = [&](const StreamBuffer& before) {
        constexpr int64_t kLongScan = 256;
        if (before.unread < kLongScan && before.unwritten == 0) offset = offset_now();
        return timing_with(before.unread);
    };
    return watch_stream(*thread, function, *stream, Locking::by_libc, timing_for, call,
                        [&](const StreamBuffer& before, const StreamBuffer& after, int /*result*/) {
                            return after_scan(before, after,
                                              offset >= 0 ? std::optional(offset_now() - offset) : std::nullopt);
                        });
}

}  // namespace

// Those that read from stdin ignore the stream that they are passed.
#define STROBO_GET_CHARACTER(name, locking, source) \
    STROBO_WRAP(int, name, FILE* stream) { return get_character(source, next_##name(), Locking::locking); }
#define STROBO_GET_ITEMS(name, checked_name, locking)                                                          \
    STROBO_WRAP(size_t, name, void* items, size_t size, size_t count, FILE* stream) {                          \
        return get_items(code_of(next_##name()), stream, Locking::locking, size, count,                        \
                         [&](size_t each, size_t many) { return next_##name()(items, each, many, stream); });  \
    }                                                                                                          \
    STROBO_WRAP(size_t, checked_name, void* items, size_t room, size_t size, size_t count, FILE* stream) {     \
        return get_items(                                                                                      \
            code_of(next_##checked_name()), stream, Locking::locking, size, count,                             \
            [&](size_t each, size_t many) { return next_##checked_name()(items, room, each, many, stream); }); \
    }
#define STROBO_GET_LINE(name, checked_name, locking)                                      \
    STROBO_WRAP(char*, name, char* line, int size, FILE* stream) {                        \
        return get_line(code_of(next_##name()), stream, Locking::locking, size,           \
                        [&] { return next_##name()(line, size, stream); });               \
    }                                                                                     \
    STROBO_WRAP(char*, checked_name, char* line, size_t room, int size, FILE* stream) {   \
        return get_line(code_of(next_##checked_name()), stream, Locking::locking, size,   \
                        [&] { return next_##checked_name()(line, room, size, stream); }); \
    }
#define STROBO_GET_DELIMITED(name, stream)                                         \
    STROBO_WRAP(long, name, long a, long b, long c, long d) {                      \
        return get_delimited(a, b, c, d, next_##name(), pointer_to<FILE>(stream)); \
    }
#define STROBO_SCAN(prefix)                                                                                        \
    STROBO_WRAP_FORMATTED(prefix##scanf, prefix##vscanf, scan_stream, stdin, (const char* text), (text))           \
    STROBO_WRAP_FORMATTED(prefix##fscanf, prefix##vfscanf, scan_stream, stream, (FILE * stream, const char* text), \
                          (stream, text))

STROBO_GET_CHARACTER(fgetc, by_libc, stream)
STROBO_GET_CHARACTER(getc, by_libc, stream)
STROBO_GET_CHARACTER(_IO_getc, by_libc, stream)
STROBO_GET_CHARACTER(fgetc_unlocked, by_caller, stream)
STROBO_GET_CHARACTER(getc_unlocked, by_caller, stream)
STROBO_GET_CHARACTER(__uflow, by_caller, stream)
STROBO_GET_CHARACTER(getchar, by_libc, stream = stdin)
STROBO_GET_CHARACTER(getchar_unlocked, by_caller, stream = stdin)
STROBO_GET_ITEMS(fread, __fread_chk, by_libc)
STROBO_GET_ITEMS(fread_unlocked, __fread_unlocked_chk, by_caller)
STROBO_GET_LINE(fgets, __fgets_chk, by_libc)
STROBO_GET_LINE(fgets_unlocked, __fgets_unlocked_chk, by_caller)
STROBO_GET_DELIMITED(getline, c)
STROBO_GET_DELIMITED(getdelim, d)
STROBO_GET_DELIMITED(__getdelim, d)
STROBO_SCAN()
STROBO_SCAN(__isoc99_)
#if __GLIBC_PREREQ(2, 38)
STROBO_SCAN(__isoc23_)
#endif

// libc's getw is this fread, and its result doesn't tell how much of a last word it took.
STROBO_WRAP(int, getw, FILE* stream) {
    const void* function = code_of(next_getw());
    if (thread_that_watches(function, stream) == nullptr || !code_of_libc.holds(address_of(code_of(next_fread()))))
        return next_getw()(stream);
    int word = 0;
    const auto call = [&](size_t size, size_t count) { return next_fread()(&word, size, count, stream); };
    return get_items(function, stream, Locking::by_libc, sizeof word, 1, call) == 1 ? word : EOF;
}

}  // namespace strobo::collector

/* libstrobo: exact counts for regions of your code, and control of the sampler.
 *
 * Every call returns STROBO_OK or an error code. None prompts, exits or aborts, and none changes errno. Any thread may
 * make them; a signal handler may not. Compile with -DSTROBO_DISABLE to remove the calls and the need to link. */
#ifndef STROBO_H
#define STROBO_H

#include <stdint.h>

/* X(name, code, description) for every result. */
#define STROBO_ERRORS(X)                                                                           \
    X(STROBO_OK, 0, "success")                                                                     \
    X(STROBO_ERROR_ARGUMENT, 1, "an argument is null, empty, too long or out of range")            \
    X(STROBO_ERROR_UNMATCHED_END, 2, "the name is not that of the thread's innermost open region") \
    X(STROBO_ERROR_UNKNOWN_REGION, 3, "no region has that name")                                   \
    X(STROBO_ERROR_UNKNOWN_EVENT, 4, "no event has that name")                                     \
    X(STROBO_ERROR_NOT_COUNTED, 5, "the event was not counted")                                    \
    X(STROBO_ERROR_PERMISSION, 6, "the kernel does not allow this user to count that")             \
    X(STROBO_ERROR_IN_USE, 7, "counting has begun, so the events can't change now")                \
    X(STROBO_ERROR_LIMIT, 8, "the process has too many regions or notes")                          \
    X(STROBO_ERROR_MEMORY, 9, "out of memory")                                                     \
    X(STROBO_ERROR_FILE, 10, "the file could not be written")                                      \
    X(STROBO_ERROR_DISABLED, 11, "the program was compiled with STROBO_DISABLE")

#define STROBO_ENUMERATOR_(name, code, description) name = code,
enum strobo_error { STROBO_ERRORS(STROBO_ENUMERATOR_) STROBO_ERROR_COUNT };
#undef STROBO_ENUMERATOR_

/* What a region's events are counted on. The core and the socket are those that the thread is on when it begins. */
enum strobo_scope { STROBO_SCOPE_THREAD, STROBO_SCOPE_CORE, STROBO_SCOPE_SOCKET, STROBO_SCOPE_SYSTEM };

enum strobo_format { STROBO_FORMAT_TEXT, STROBO_FORMAT_JSON, STROBO_FORMAT_CSV };

enum { STROBO_MAX_EVENTS = 32 };

struct strobo_count {
    const char* event; /* valid until the library is unloaded */
    int64_t value;     /* -1 if the event was not counted */
};

/* A region's finished calls, its inner regions included. */
struct strobo_counts {
    int64_t calls;
    double wall_seconds;
    double cpu_seconds;
    int64_t event_count;
    struct strobo_count events[STROBO_MAX_EVENTS];
};

#ifdef __cplusplus
extern "C" {
#endif

#ifndef STROBO_DISABLE
#pragma GCC visibility push(default)

/* Regions nest, and belong to the calling thread. The name is copied. */
int strobo_region_begin(const char* name);
/* Ends the thread's innermost region. Any other name is an error that changes nothing. */
int strobo_region_end(const char* name);

/* Sums every region of that name over the process's threads. */
int strobo_region_read(const char* name, struct strobo_counts* counts);
/* One event of the same sum. */
int strobo_region_count(const char* name, const char* event, int64_t* count);
/* Zeroes the figures of every region of that name, or of all for a null name. A profile keeps its own. */
int strobo_region_reset(const char* name);

/* Chooses the events, as `strobo run -e` does, before the first region. STROBO_EVENTS and `strobo run -e` win. */
int strobo_set_events(const char* events);
/* Chooses the strobo_scope of the regions that the calling thread begins from now on. */
int strobo_set_scope(int scope);
/* Chooses the strobo_format of what strobo_print and strobo_append write. */
int strobo_set_format(int format);

/* Writes every region's figures to a file, which it replaces; to stderr for a null path, and to stdout for "-". */
int strobo_print(const char* path);
/* The same, at the end of the file. Many processes may append to one file. */
int strobo_append(const char* path);

/* Stop and restart the sampling of the whole process under `strobo run`. Regions go on counting. */
int strobo_pause(void);
int strobo_resume(void);
/* Adds a line to the profile and to what strobo_print writes. */
int strobo_note(const char* text);

/* Describes a code. Never null. */
const char* strobo_strerror(int code);
/* The particulars of the calling thread's last error: its cause and the way out. Never null. */
const char* strobo_last_error(void);

#pragma GCC visibility pop
#else

/* Functions, not macros: the arguments stay checked and used, and a result may be ignored without a warning. */
#define STROBO_GONE_ static __inline__ __attribute__((always_inline, unused))
#define STROBO_UNUSED_ __attribute__((unused))
STROBO_GONE_ int strobo_region_begin(const char* name STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_region_end(const char* name STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_region_read(const char* name STROBO_UNUSED_, struct strobo_counts* counts STROBO_UNUSED_) {
    return STROBO_ERROR_DISABLED;
}
STROBO_GONE_ int strobo_region_count(const char* name STROBO_UNUSED_, const char* event STROBO_UNUSED_,
                                     int64_t* count STROBO_UNUSED_) {
    return STROBO_ERROR_DISABLED;
}
STROBO_GONE_ int strobo_region_reset(const char* name STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_set_events(const char* events STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_set_scope(int scope STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_set_format(int format STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_print(const char* path STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_append(const char* path STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ int strobo_pause(void) { return STROBO_OK; }
STROBO_GONE_ int strobo_resume(void) { return STROBO_OK; }
STROBO_GONE_ int strobo_note(const char* text STROBO_UNUSED_) { return STROBO_OK; }
STROBO_GONE_ const char* strobo_strerror(int code) { return code == STROBO_OK ? "success" : "strobo is compiled out"; }
STROBO_GONE_ const char* strobo_last_error(void) { return ""; }
#undef STROBO_GONE_
#undef STROBO_UNUSED_

#endif

#ifdef __cplusplus
}

namespace strobo {
// The two kinds of build may meet in one program, so their inline code must not share a name.
#ifdef STROBO_DISABLE
inline namespace disabled {
#endif

/// A region that lasts until the end of the scope. `name` must stay valid for as long.
class ScopedRegion {
public:
    explicit ScopedRegion(const char* name) noexcept : name_(name), status_(strobo_region_begin(name)) {}
    ~ScopedRegion() {
        if (status_ == STROBO_OK) strobo_region_end(name_);
    }
    ScopedRegion(const ScopedRegion&) = delete;
    ScopedRegion& operator=(const ScopedRegion&) = delete;

    /// What strobo_region_begin returned.
    int status() const noexcept { return status_; }

private:
    const char* name_;
    int status_;
};

#ifdef STROBO_DISABLE
}
#endif
}  // namespace strobo
#endif

#endif

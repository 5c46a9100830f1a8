// I/O through stdio. The first argument names the scenario. "mixed" prints what the kernel counts for each file, so it
// is run bare to get the right figures, and then profiled.
#define NO_BURNERS
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <wchar.h>

#include "common.h"
#include "files/unseen_call.h"

static char data[20000];

struct totals {
    long read, written, reads, writes;
};

/// Without this function's own earlier readings.
static struct totals kernel_totals(void) {
    static long own_bytes, own_reads;
    char text[256] = "";
    const long file = unseen_call(SYS_openat, AT_FDCWD, (long)"/proc/self/io", O_RDONLY, 0);
    const long size = unseen_call(SYS_read, file, (long)text, sizeof text - 1, 0);
    struct totals now;
    CHECK(close((int)file) == 0);
    CHECK(sscanf(text, "%*s%ld%*s%ld%*s%ld%*s%ld", &now.read, &now.written, &now.reads, &now.writes) == 4);
    now.read -= own_bytes, now.reads -= own_reads;
    own_bytes += size, own_reads++;
    return now;
}

enum step {
    PRINT,
    PUTS,
    PUTC,
    INLINE_PUTC,
    WRITE,
    BIG_WRITE,
    FLUSH,
    FLUSH_ALL,
    GETC,
    INLINE_GETC,
    UNGETC,
    GETS,
    GETLINE,
    READ,
    BIG_READ,
    SCAN,
    SEEK,
    STEPS
};
static const char* const kNames[STEPS] = {"print",   "puts",      "putc",     "inline-putc", "write",  "big-write",
                                          "flush",   "flush-all", "getc",     "inline-getc", "ungetc", "gets",
                                          "getline", "read",      "big-read", "scan",        "seek"};

/// Gives something of what it has read.
static long take_step(FILE* file, enum step step, unsigned* random) {
    static char *line, buffer[sizeof data];
    static size_t room;
    const unsigned size = next_random(random);
    switch (step) {
        case PRINT:
            return fprintf(file, "%u %.2f %s\n", size, size / 7.0, "word");
        case PUTS:
            return fputs("some words\n", file);
        case PUTC:
            return putc(size % 9 ? 'c' : '\n', file);
        case INLINE_PUTC:
            return putc_unlocked(size % 9 ? 'i' : '\n', file);
        case WRITE:
            return (long)fwrite(data, 3, size % 40, file);
        case BIG_WRITE:
            return (long)fwrite(data, 1, size % sizeof data, file);
        case FLUSH:
            return fputs("flushed\n", file) + fflush(file);
        case FLUSH_ALL:
            return fputs("flushed\n", file) + fflush(NULL);
        case GETC:
            return getc(file);
        case INLINE_GETC:
            return getc_unlocked(file);
        case UNGETC:
            return ungetc('u', file) + getc(file) + getc(file) + ungetc('v', file);
        case GETS:
            return fgets(buffer, 2 + (int)size % 60, file) != NULL ? buffer[0] : -1;
        case GETLINE:
            return getline(&line, &room, file);
        case READ:
            return (long)fread(buffer, 7, size % 9, file);
        case BIG_READ:
            return (long)fread(buffer, 13, size % 1000, file);
        case SCAN:
            return fscanf(file, "%30s ", buffer) == 1 ? buffer[0] : -1;
        default:
            return size % 8 == 0   ? fseek(file, 0, SEEK_CUR)
                   : size % 8 == 1 ? fseek(file, -100, SEEK_END)
                                   : fseek(file, size % 50000, SEEK_SET);
    }
}

/// Takes steps of the kinds from `first` to `last` on a file of its own, which starts with lines of text.
static void run_steps(const char* kind, int buffering, enum step first, enum step last, unsigned seed) {
    char name[64];
    snprintf(name, sizeof name, "%s-%d-%u", kind, buffering, seed);
    const long filling = unseen_call(SYS_openat, AT_FDCWD, (long)name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < 3; i++) CHECK(unseen_call(SYS_write, filling, (long)data, sizeof data, 0) == sizeof data);
    CHECK(close((int)filling) == 0);
    const struct totals before = kernel_totals();
    FILE* file = fopen(name, "r+");
    CHECK(setvbuf(file, NULL, buffering, 0) == 0);
    long sum = 0;
    int was_writing = 0;
    for (int i = 0, count = first == BIG_WRITE ? 50 : 3000; i < count; i++) {
        const enum step step = first + next_random(&seed) % (last - first + 1);
        // C wants a seek between writing and reading.
        if (was_writing != (step < GETC) && i > 0) CHECK(fseek(file, next_random(&seed) % 50000, SEEK_SET) == 0);
        was_writing = step < GETC;
        sum += take_step(file, step, &seed);
    }
    CHECK(fclose(file) == 0);
    const struct totals after = kernel_totals();
    printf("%s %ld %ld %ld %ld %ld\n", name, after.reads - before.reads, after.read - before.read,
           after.writes - before.writes, after.written - before.written, sum);
    fflush(stdout);
}

static void mixed(void) {
    for (int buffering = _IOFBF; buffering <= _IONBF; buffering++) {
        for (enum step step = 0; step < STEPS; step++) {
            if (buffering != _IONBF || step != SEEK) run_steps(kNames[step], buffering, step, step, 1);
        }
        run_steps("output", buffering, PRINT, FLUSH_ALL, 2);
        run_steps("input", buffering, GETC, SEEK, 3);
        run_steps("both", buffering, PRINT, SEEK, 4);
    }
}

static void* print_lines(void* file) {
    for (int i = 0; i < 20000; i++)
        CHECK(fprintf(file, "%5d", i) == 5 && putc(' ', file) == ' ' && fputs("end\n", file) >= 0);
    return NULL;
}

static void* read_for_ever(void* file) { return fgets(data, 10, file); }

static void threads(void) {
    FILE* file = fopen("shared", "w");
    pthread_t writers[4];
    for (int i = 0; i < 4; i++) writers[i] = start_thread(print_lines, file);
    for (int i = 0; i < 4; i++) join_thread(writers[i]);

    int ends[2];
    CHECK(pipe(ends) == 0);
    FILE* input = fdopen(ends[0], "r");
    const pthread_t reader = start_thread(read_for_ever, input);
    while (ftrylockfile(input) == 0) funlockfile(input), usleep(1000);
    CHECK(pthread_cancel(reader) == 0 && join_thread(reader) == PTHREAD_CANCELED);
    CHECK(ftrylockfile(input) == 0);
    funlockfile(input);
}

static void leaves_buffers(int flushes) {
    CHECK(fputs("12345", fopen("left-open", "w")) >= 0 && printf("%s", "123") == 3);
    CHECK(dprintf(creat("printed", 0600), "%d", 1234) == 4);
    if (!flushes) _exit(0);
}

static void unknowable(void) {
    FILE* wide = fopen("wide", "w");
    CHECK(fwprintf(wide, L"%d", 42) == 2 && fclose(wide) == 0);
    FILE* sparse = fopen("sparse", "w+");
    CHECK(fputs("12345", sparse) >= 0 && fseek(sparse, 100, SEEK_SET) == 0 && fclose(sparse) == 0);
    FILE* full = fopen("/dev/full", "w");
    CHECK(fputs("lost", full) >= 0 && fflush(full) == EOF && errno == ENOSPC);
}

static void prints(void) {
    FILE* file = fopen("/dev/null", "w");
    while (cpu_now() < 0.3)
        for (int i = 0; i < 1000; i++) CHECK(fprintf(file, "%.40g\n", i / 7.0) > 0);
}

int main(int argc, char** argv) {
    CHECK(argc > 1);
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = i % 50 == 49 ? '\n' : i % 7 == 6 ? ' ' : i % 997 == 5 ? '\0' : 'x';
    if (strcmp(argv[1], "mixed") == 0) mixed();
    if (strcmp(argv[1], "prints") == 0) prints();
    if (strcmp(argv[1], "threads") == 0) threads();
    if (strcmp(argv[1], "leaves") == 0) leaves_buffers(argc == 2);
    if (strcmp(argv[1], "unknowable") == 0) unknowable();
    if (strcmp(argv[1], "arguments") == 0)
        printf("%d %d %d %d %d %d %d %.1f %.1Lf %s\n", 1, 2, 3, 4, 5, 6, 7, 8.5, 9.5L, "ten");
}

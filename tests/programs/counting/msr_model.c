// A model of msr-safe's devices and the kernel's, to preload into strobo. $MSR_MODEL is a folder with:
//   cpuinfo              what /proc/cpuinfo says
//   dev/cpu/...          an empty file for each device that exists
//   allowlist/ADDRESS    the write mask of each register that msr-safe lets through
//   CPU/ADDRESS          the value of each register that the CPU has
//   CPU/eeeeCODE         a bit for each general counter that can count that umask and event, if not all can
//   log                  gets a line for each write, each device opened for writing and each malformed batch
// Numbers are hex, but for the CPU's. A register that is counting goes up by a fixed step each time it is read.
#define NO_BURNERS
#include "common.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/syscall.h>

enum { kNone, kBatch, kSafe, kPlain };
static const uint32_t kCountersOfEvent = 0xEEEE0000;
static struct { int kind, cpu, writable; } devices[1024];

static const char* in_model(const char* format, ...) {
    static char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/", getenv("MSR_MODEL"));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + length, sizeof path - length, format, arguments);
    va_end(arguments);
    return path;
}

static int load(const char* path, uint64_t* value) {
    FILE* file = fopen(path, "re");
    if (file == NULL) return 0;
    CHECK(fscanf(file, "%" SCNx64, value) == 1);
    fclose(file);
    return 1;
}

static void print_to(const char* path, const char* mode, const char* format, ...) {
    FILE* file = fopen(path, mode);
    CHECK(file != NULL);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

// In place and at one width, so that a test never finds the file empty.
static void store(int cpu, uint32_t address, uint64_t value) {
    print_to(in_model("%d/%x", cpu, address), "r+e", "%016" PRIx64 "\n", value);
}

static uint64_t value_or(int cpu, uint32_t address, uint64_t absent) {
    load(in_model("%d/%x", cpu, address), &absent);
    return absent;
}

// CPUs differ, so that a mean of ratios is not the ratio of the sums. A third of each count is the kernel's.
static uint64_t events_per_read(int cpu, uint64_t code, int user, int kernel) {
    const uint64_t size = cpu % 10 + 1;
    const uint64_t third = code == 0xC0 ? 1000 * size * size : code == 0x3C || code == 0x76 ? 1000 * size : code;
    return third * (2 * user + kernel);
}

static uint64_t general_step(int cpu, uint32_t selector_address, uint32_t global_address, int index) {
    const uint64_t selector = value_or(cpu, selector_address, 0);
    if (!(selector >> 22 & 1) || !(value_or(cpu, global_address, ~0ULL) >> index & 1)) return 0;
    if (!(value_or(cpu, kCountersOfEvent + (selector & 0xFFFF), ~0ULL) >> index & 1)) return 0;
    const uint64_t events = events_per_read(cpu, selector & 0xFFFF, selector >> 16 & 1, selector >> 17 & 1);
    // Zen's FLOP event loses counts unless it is on an even counter, with Merge enabled on the next.
    const int is_flops = selector_address >= 0xC0010200 && (selector & 0xF000000FF) == 3;
    const int merged = index % 2 == 0 && value_or(cpu, selector_address + 2, 0) == 0xF004000FF;
    return is_flops && !merged ? events / 4 : events;
}

static uint64_t advanced(int cpu, uint32_t address, uint64_t value) {
    const uint64_t counter_mask = (1ULL << 48) - 1, busy = 50000000ULL * (cpu % 10 + 1);
    if (address >= 0xC1 && address <= 0xC8) {
        return (value + general_step(cpu, 0x186 + address - 0xC1, 0x38F, address - 0xC1)) & counter_mask;
    }
    if (address >= 0xC0010201 && address <= 0xC001020B && address % 2 == 1) {
        return (value + general_step(cpu, address - 1, 0xC0000301, (address - 0xC0010201) / 2)) & counter_mask;
    }
    if (address >= 0x309 && address <= 0x30B) {
        const uint64_t codes[] = {0xC0, 0x3C, 0x300}, index = address - 0x309;
        const uint64_t field = value_or(cpu, 0x38F, 0) >> (32 + index) & 1 ? value_or(cpu, 0x38D, 0) >> 4 * index : 0;
        return (value + events_per_read(cpu, codes[index], field >> 1 & 1, field & 1)) & counter_mask;
    }
    if (address == 0x611 || address == 0x619 || address == 0xC001029B) return (uint32_t)(value + 0x50000);
    if (value == 0) return 0;
    return value + (address == 0x10 ? 500000000 : address == 0xE7 ? busy : address == 0xE8 ? busy * 3 / 2 : 0);
}

static int allowlist_error(uint32_t address, int writing, uint64_t* mask) {
    if (!load(in_model("allowlist/%x", address), mask)) return EACCES;
    return writing && *mask == 0 ? EROFS : 0;
}

static int access_register(int cpu, uint32_t address, int writing, uint64_t mask, uint64_t* data) {
    uint64_t value;
    if (!load(in_model("%d/%x", cpu, address), &value)) return EIO;
    if (writing) print_to(in_model("log"), "ae", "write %d %x %" PRIx64 "\n", cpu, address, *data);
    value = writing ? (value & ~mask) | (*data & mask) : advanced(cpu, address, value);
    store(cpu, address, value);
    if (!writing) *data = value;
    return 0;
}

static int fail_with(int error) {
    errno = error;
    return -1;
}

static int kind_of(int fd) { return fd >= 0 && fd < 1024 ? devices[fd].kind : kNone; }

static ssize_t transfer(int fd, void* data, size_t size, off_t address, int writing) {
    if (kind_of(fd) == kNone) return syscall(writing ? SYS_pwrite64 : SYS_pread64, fd, data, size, address);
    if (size != 8 || kind_of(fd) == kBatch) return fail_with(EINVAL);
    if (writing && !devices[fd].writable) return fail_with(EBADF);
    uint64_t mask = ~0ULL;
    int error = kind_of(fd) == kSafe ? allowlist_error(address, writing, &mask) : 0;
    if (error == 0) error = access_register(devices[fd].cpu, address, writing, mask, data);
    return error != 0 ? fail_with(error) : 8;
}

ssize_t pread(int fd, void* data, size_t size, off_t at) { return transfer(fd, data, size, at, 0); }
ssize_t pwrite(int fd, const void* data, size_t size, off_t at) { return transfer(fd, (void*)data, size, at, 1); }

// By byte offsets, so that it shares no declaration with the code under test.
static uint64_t field(const unsigned char* bytes, size_t offset, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes + offset, size);
    return value;
}

static int run_batch(unsigned long request, const unsigned char* batch) {
    const size_t count = field(batch, 0, 4);
    unsigned char* const first = (unsigned char*)field(batch, 8, 8);
    int well_formed = request == 0xC01063A2 && count > 0 && field(batch, 4, 4) == 0x010800;
    for (unsigned char* op = first; well_formed && op < first + 32 * count; op += 32) {
        well_formed = field(op, 2, 2) <= 1 && field(op, 4, 4) == 0 && field(op, 12, 4) == 0;
    }
    if (!well_formed) {
        print_to(in_model("log"), "ae", "malformed batch\n");
        return fail_with(EINVAL);
    }
    // One operation that the allowlist refuses cancels them all.
    int failure = 0;
    for (int checking = 1; checking >= 0 && failure == 0; checking--) {
        for (unsigned char* op = first; op < first + 32 * count; op += 32) {
            const uint32_t address = field(op, 8, 4);
            const int writing = !field(op, 2, 2);
            const int32_t negated =
                checking ? -allowlist_error(address, writing, (uint64_t*)(op + 24))
                         : -access_register(field(op, 0, 2), address, writing, field(op, 24, 8), (uint64_t*)(op + 16));
            memcpy(op + 4, &negated, 4);
            if (negated != 0) failure = -negated;
        }
    }
    return failure != 0 ? fail_with(failure) : 0;
}

int ioctl(int fd, unsigned long request, void* argument) {
    return kind_of(fd) == kBatch ? run_batch(request, argument) : syscall(SYS_ioctl, fd, request, argument);
}

int open(const char* path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const int mode = va_arg(arguments, int);
    va_end(arguments);
    if (strncmp(path, "/dev/cpu/", 9) != 0) return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    const int fd = syscall(SYS_openat, AT_FDCWD, in_model("%s", path), flags);
    if (fd < 0) return fd;
    CHECK(fd < 1024);
    devices[fd].kind = strstr(path, "batch") ? kBatch : strstr(path, "safe") ? kSafe : kPlain;
    devices[fd].cpu = atoi(path + 9);
    devices[fd].writable = (flags & O_ACCMODE) != O_RDONLY;
    if (devices[fd].writable) print_to(in_model("log"), "ae", "opened %s for writing\n", path);
    return fd;
}

int close(int fd) {
    if (kind_of(fd) != kNone) devices[fd].kind = kNone;
    return syscall(SYS_close, fd);
}

// The C++ library opens its streams with this.
FILE* fopen64(const char* path, const char* mode) {
    return fopen(strcmp(path, "/proc/cpuinfo") == 0 ? in_model("cpuinfo") : path, mode);
}

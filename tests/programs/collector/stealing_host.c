// Link this for a model of a hypervisor that takes the CPUs away. The monotonic clock jumps ahead now and then, by half
// of the real time in all, with no context switch and no CPU time to match. $STOLEN_MICROSECONDS is a jump's size.
#define _GNU_SOURCE
#define NO_BURNERS
#include <link.h>

#include "common.h"

static const int64_t kSecond = 1000000000;
static int (*real_clock)(clockid_t, struct timespec*);
static int64_t start, period;

static int64_t real_now(void) {
    struct timespec time;
    real_clock(CLOCK_MONOTONIC, &time);
    return time.tv_sec * kSecond + time.tv_nsec;
}

static int clock_with_theft(clockid_t clock, struct timespec* time) {
    const int result = real_clock(clock, time);
    if (result != 0 || (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)) return result;
    const int64_t shown = time->tv_sec * kSecond + time->tv_nsec + (real_now() - start) / period * (period / 2);
    *time = (struct timespec){shown / kSecond, shown % kSecond};
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec* time) { return clock_with_theft(clock, time); }

// The collector calls the vDSO directly, through a pointer in its data.
static int redirect_collector(struct dl_phdr_info* object, size_t size, void* kernels_clock) {
    if (size == 0 || strstr(object->dlpi_name, "libstrobo-preload") == NULL) return 0;
    for (const ElfW(Phdr)* part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        if (part->p_type != PT_LOAD || (part->p_flags & PF_W) == 0) continue;
        void** words = (void**)(object->dlpi_addr + part->p_vaddr);
        for (size_t i = 0; i < part->p_memsz / sizeof *words; i++) {
            if (words[i] == kernels_clock) return words[i] = (void*)clock_with_theft, 1;
        }
    }
    return 0;
}

__attribute__((constructor)) static void begin(void) {
    void* vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void* kernels_clock = dlsym(vdso, "__vdso_clock_gettime");
    if (kernels_clock == NULL) kernels_clock = dlsym(vdso, "__kernel_clock_gettime");
    CHECK(kernels_clock != NULL);
    const char* jump = getenv("STOLEN_MICROSECONDS");
    CHECK(jump != NULL);
    real_clock = (int (*)(clockid_t, struct timespec*))dlsym(RTLD_NEXT, "clock_gettime");
    period = 2000 * atoll(jump);
    start = real_now();
    CHECK(dl_iterate_phdr(redirect_collector, kernels_clock) == 1);
}

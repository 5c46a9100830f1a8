// Usage: known_split user|system. Three threads each split their time 60/30/10 between three functions. With "system",
// half of each function's time is spent in the kernel. Prints the true seconds as JSON.
#include "common.h"

#include <sys/syscall.h>

enum { THREADS = 3, FUNCTIONS = 3 };

static int zeros = -1;

// Without libc's wrapper, which would get the system time.
static inline __attribute__((always_inline)) void read_zeros(void) {
    static char buffer[1 << 20];
#if defined(__x86_64__)
    long result = SYS_read;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((long)zeros), "S"(buffer), "d"(sizeof buffer)
                     : "rcx", "r11", "memory");
#else
    register long number __asm__("x8") = SYS_read;
    register long result __asm__("x0") = zeros;
    register char* to __asm__("x1") = buffer;
    register size_t size __asm__("x2") = sizeof buffer;
    __asm__ volatile("svc 0" : "+r"(result) : "r"(number), "r"(to), "r"(size) : "memory");
#endif
    CHECK(result == sizeof buffer);
}

#define DEFINE_PART(name)                                                        \
    OWN_FRAME double name(double seconds) {                                      \
        const double start = cpu_now();                                          \
        double used = 0;                                                         \
        while ((used = cpu_now() - start) < seconds) {                           \
            if (zeros >= 0 && used > seconds / 2) {                              \
                for (int i = 0; i < 20; i++) read_zeros();                       \
            } else {                                                             \
                for (int i = 0; i < 500000; i++) __asm__ volatile("" : "+r"(i)); \
            }                                                                    \
        }                                                                        \
        return used;                                                             \
    }

DEFINE_PART(sixty)
DEFINE_PART(thirty)
DEFINE_PART(ten)

static void* work(void* result) {
    double* used = result;
    used[0] = sixty(0.42);
    used[1] = thirty(0.21);
    used[2] = ten(0.07);
    return NULL;
}

int main(int argc, char** argv) {
    if (argc > 1 && strcmp(argv[1], "system") == 0) CHECK((zeros = open("/dev/zero", O_RDONLY)) >= 0);
    double used[THREADS][FUNCTIONS];
    double total[FUNCTIONS] = {0};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(work, used[i]);
    for (int i = 0; i < THREADS; i++) {
        join_thread(threads[i]);
        for (int f = 0; f < FUNCTIONS; f++) total[f] += used[i][f];
    }
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    printf("{\"sixty\": %f, \"thirty\": %f, \"ten\": %f, \"system\": %ld.%06ld}\n", total[0], total[1], total[2],
           usage.ru_stime.tv_sec, usage.ru_stime.tv_usec);
}

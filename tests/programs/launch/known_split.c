// Usage: known_split user|system. Three threads each split their time 60/30/10 between three functions. With "system",
// half of each function's time is spent in the kernel. Prints the true seconds as JSON.
#include "common.h"

#include <sys/syscall.h>

enum { THREADS = 3, FUNCTIONS = 3 };

static int zeros = -1;

static char buffer[1 << 20];

// In the caller's own code: libc's wrapper, or even an inlined function, would get the system time.
#if defined(__x86_64__)
#define READ_ZEROS()                                                         \
    do {                                                                     \
        long result = SYS_read;                                              \
        __asm__ volatile("syscall"                                           \
                         : "+a"(result)                                      \
                         : "D"((long)zeros), "S"(buffer), "d"(sizeof buffer) \
                         : "rcx", "r11", "memory");                          \
    } while (0)
#else
#define READ_ZEROS()                                                                    \
    __asm__ volatile("mov x8, %0; mov x0, %1; mov x1, %2; mov x2, %3; svc 0"            \
                     :                                                                  \
                     : "i"(SYS_read), "r"((long)zeros), "r"(buffer), "r"(sizeof buffer) \
                     : "x0", "x1", "x2", "x8", "memory")
#endif

#define DEFINE_PART(name)                                                         \
    OWN_FRAME double name(double seconds) {                                       \
        const double start = cpu_now();                                           \
        double used = 0;                                                          \
        while ((used = cpu_now() - start) < seconds) {                            \
            if (zeros >= 0 && used > seconds / 2) {                               \
                for (int i = 0; i < 50; i++) READ_ZEROS();                        \
            } else {                                                              \
                for (int i = 0; i < 4000000; i++) __asm__ volatile("" : "+r"(i)); \
            }                                                                     \
        }                                                                         \
        return used;                                                              \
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

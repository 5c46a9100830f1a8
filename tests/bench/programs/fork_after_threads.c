// usage: fork_after_threads COUNT
// Once COUNT threads have lived at the same time and ended, prints the CPU milliseconds of a fork and exec.
#define NO_BURNERS
#include "tests/programs/common.h"

enum { MOST_THREADS = 5000, FORKS = 100 };

static pthread_barrier_t all_started;

static void* meet(void* unused) {
    pthread_barrier_wait(&all_started);
    return unused;
}

static double cpu_milliseconds(int whose) {
    struct rusage used;
    CHECK(getrusage(whose, &used) == 0);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3;
}

int main(int argc, char** argv) {
    static pthread_t threads[MOST_THREADS];
    CHECK(argc == 2);
    const int count = atoi(argv[1]);
    CHECK(count <= MOST_THREADS && pthread_barrier_init(&all_started, NULL, count + 1) == 0);
    for (int i = 0; i < count; i++) threads[i] = start_thread(meet, NULL);
    meet(NULL);
    for (int i = 0; i < count; i++) join_thread(threads[i]);

    const double before = cpu_milliseconds(RUSAGE_SELF);
    for (int i = 0; i < FORKS; i++) {
        const pid_t child = fork();
        if (child == 0) _exit(execl("/bin/true", "true", NULL));
        expect_exit(child, 0);
    }
    printf("%.4f\n", (cpu_milliseconds(RUSAGE_SELF) - before + cpu_milliseconds(RUSAGE_CHILDREN)) / FORKS);
}

// Has its own malloc, which must never be re-entered, and computes inside it on a thread
// whose table of thread-local data has just been outgrown by 40 newly loaded libraries.
// Any allocation from a signal handler, even one hidden in a thread-local access, is caught.
// expect: exit=0
#include <sys/sendfile.h>
#include "common.h"

extern void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void*, size_t);
extern void __libc_free(void*);
static __thread volatile int inside, slow;
static volatile int reentered;
static sem_t started, loaded;

static void enter(void) {
    if (inside++)
        reentered = 1;
    else if (slow)
        hot_spot(HOT_SECONDS);
}

void* malloc(size_t n) {
    enter();
    void* p = __libc_malloc(n);
    inside--;
    return p;
}
void* calloc(size_t a, size_t b) {
    enter();
    void* p = __libc_calloc(a, b);
    inside--;
    return p;
}
void* realloc(void* q, size_t n) {
    enter();
    void* p = __libc_realloc(q, n);
    inside--;
    return p;
}
void free(void* p) {
    enter();
    __libc_free(p);
    inside--;
}

static void* work(void* arg) {
    void* (*volatile allocate)(size_t) = malloc;
    sem_post(&started);
    wait_for(&loaded);
    slow = 1;
    void* p = allocate(100);
    slow = 0;
    free(p);
    return arg;
}

int main(void) {
    char path[PATH_MAX];
    CHECK(sem_init(&started, 0, 0) == 0 && sem_init(&loaded, 0, 0) == 0);
    pthread_t t = start_thread(work, NULL);
    wait_for(&started);
    path_beside_executable(path, "plugin_tls.so");
    int original = open(path, O_RDONLY);
    for (int i = 0; i < 40; i++) {
        off_t from = 0;
        int copy = memfd_create("copy", 0);
        CHECK(copy >= 0 && sendfile(copy, original, &from, 1 << 24) > 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
        CHECK(dlopen(path, RTLD_NOW) != NULL);
    }
    sem_post(&loaded);
    join_thread(t);
    CHECK(!reentered);
    return say_ok();
}

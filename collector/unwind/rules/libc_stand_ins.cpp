// This library comes first in its namespace, so libunwind calls these instead of libc's. Its callers have blocked all
// signals and take turns, which leaves its locks and masks nothing to do. Its pipe would take two of the program's
// descriptors, for address checks that our accessors make needless.

#pragma GCC visibility push(default)
extern "C" {
int pthread_mutex_lock(void* /*mutex*/) { return 0; }
int pthread_mutex_unlock(void* /*mutex*/) { return 0; }
int sigprocmask(int /*how*/, const void* /*set*/, void* /*before*/) { return 0; }
int pipe2(int* /*ends*/, int /*flags*/) { return -1; }
int pipe(int* /*ends*/) { return -1; }
}
#pragma GCC visibility pop

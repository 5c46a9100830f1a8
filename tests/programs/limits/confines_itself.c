// Usage: confines_itself HOW. Spends 0.2 s in hot_spot, forbids itself something, and spends 0.2 s in other_work.
// With "under CALLS COMMAND...", it runs the command under a filter that kills for those calls.
#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static sem_t go;

static void* work_later(void* unused) {
    wait_for(&go);
    other_work(0.1);
    return unused;
}

static void* nothing(void* unused) { return unused; }

static scmp_filter_ctx filter_of(uint32_t otherwise, uint32_t action, const char* names) {
    scmp_filter_ctx filter = seccomp_init(otherwise);
    char list[512];
    snprintf(list, sizeof list, "%s", names);
    for (char *rest = list, *name; (name = strsep(&rest, " ")) != NULL;) {
        CHECK(seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(name), 0) == 0);
    }
    return filter;
}

static void allow_little_on_all_threads(void) {
    const pthread_t other = start_thread(work_later, NULL);
    scmp_filter_ctx filter = filter_of(SCMP_ACT_KILL_PROCESS, SCMP_ACT_ALLOW,
                                       "write clock_gettime clock_nanosleep futex exit exit_group madvise mmap munmap "
                                       "mprotect clone clone3 rseq set_robust_list rt_sigprocmask");
    CHECK(seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1) == 0 && seccomp_load(filter) == 0);
    sem_post(&go);
    usleep(2000);
    join_thread(other);
    join_thread(start_thread(nothing, NULL));
}

int main(int argc, char** argv, char** environment) {
    if (argc > 3 && strcmp(argv[1], "under") == 0) {
        CHECK(seccomp_load(filter_of(SCMP_ACT_ALLOW, SCMP_ACT_KILL_PROCESS, argv[2])) == 0);
        execvp(argv[3], argv + 3);
    }
    CHECK(argc == 2 && sem_init(&go, 0, 0) == 0);
    const char* how = argv[1];
    hot_spot(0.2);
    if (strcmp(how, "threads") == 0) {
        allow_little_on_all_threads();
    } else if (strcmp(how, "strict") == 0) {
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
        for (volatile long i = 0; i < 100000000; i++) continue;
        syscall(SYS_exit, say_ok());
    } else if (strcmp(how, "exec") == 0) {
        CHECK(seccomp_load(filter_of(SCMP_ACT_ALLOW, SCMP_ACT_KILL_PROCESS, "timer_create perf_event_open")) == 0);
        char* arguments[] = {"sh", "-c", "/bin/true && echo ok", NULL};
        execve("/bin/sh", arguments, environment);
    } else if (strcmp(how, "mild") == 0) {
        CHECK(seccomp_load(filter_of(SCMP_ACT_ALLOW, SCMP_ACT_KILL_PROCESS, "ptrace mount kexec_load")) == 0);
    } else if (strcmp(how, "refused") == 0) {
        struct sock_filter kill_all = {0x06, 0, 0, SECCOMP_RET_KILL_PROCESS};
        const unsigned unknown_flag = 1U << 30;
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, unknown_flag, &(struct sock_fprog){1, &kill_all}) == -1);
        CHECK(errno == EINVAL);
    } else if (strcmp(how, "tsc") == 0) {
        CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
        usleep(2000);
    } else {
        // As an emulator does, which has the calls of foreign code sent to it. This program makes none meanwhile.
        static volatile char is_foreign;
        CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &is_foreign) == 0);
        is_foreign = 1;
        for (volatile long i = 0; i < 100000000; i++) continue;
        is_foreign = 0;
    }
    other_work(0.2);
    return say_ok();
}

// Each function named on the command line makes one of two OpenMP threads wait for 0.2 s in one way, while the other
// sleeps. The names that start with "tasks_" keep both threads busy with tasks instead. Prints how long each took, and
// how much of that it was kept from the CPUs.
#define NO_BURNERS
#include "common.h"

#include <omp.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#define CASE OWN_FRAME void
#define IN_TEAM _Pragma("omp parallel num_threads(2)")
// Keeps the function's frame.
#define END __asm__ volatile("" ::: "memory")

double seconds_lost(void);

static atomic_int holding;

static void hold(void) {
    holding = 1;
    usleep(200000);
}

static void until_held(void) {
    while (!holding) usleep(100);
}

static int is_holder(void) {
    if (omp_get_thread_num() == 1) return 1;
    until_held();
    return 0;
}

CASE copyprivate(void) {
    IN_TEAM {
        int value = 0;
#pragma omp single copyprivate(value)
        hold(), value = 7;
        CHECK(value == 7);
    }
    END;
}

// The thread that has the value waits for the one that is to get it.
CASE copyprivate_early(void) {
    IN_TEAM {
        int value = 0;
        if (omp_get_thread_num() == 1) hold();
#pragma omp single copyprivate(value)
        value = 7;
        CHECK(value == 7);
    }
    END;
}

CASE taskloop(void) {
    IN_TEAM
#pragma omp master
#pragma omp taskloop num_tasks(2)
    for (int i = 0; i < 2; i++) {
        if (is_holder()) hold();
    }
    END;
}

CASE taskwait_depend(void) {
    int value = 0;
    IN_TEAM
#pragma omp master
    {
#pragma omp task depend(out : value) shared(value)
        hold(), value = 7;
        until_held();
#pragma omp taskwait depend(in : value)
        CHECK(value == 7);
    }
    END;
}

CASE undeferred_task(void) {
    int value = 0;
    IN_TEAM
#pragma omp master
    {
#pragma omp task depend(out : value) shared(value)
        hold(), value = 7;
        until_held();
#pragma omp task if (0) depend(in : value) shared(value)
        CHECK(value == 7);
    }
    END;
}

#ifndef __clang__
CASE target_depend(void) {
    int value = 0;
    IN_TEAM
#pragma omp master
    {
#pragma omp task depend(out : value) shared(value)
        hold(), value = 7;
        until_held();
#pragma omp target depend(in : value) map(value)
        value++;
        CHECK(value == 8);
#pragma omp target enter data depend(in : value) map(to : value)
#pragma omp target update depend(in : value) to(value)
    }
    END;
}
#endif

// libomp lets a thread run only a few such loops ahead.
CASE loops_without_waiting(void) {
    IN_TEAM
    for (int loop = 0; loop < 20; loop++) {
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 2; i++) {
            if (loop == 0 && i == 0) hold();
        }
    }
    END;
}

CASE task_reduction(void) {
    int sum = 0;
    IN_TEAM {
#pragma omp for reduction(task, + : sum) schedule(static, 1)
        for (int i = 0; i < 2; i++) {
            if (i == 1) hold();
            sum++;
        }
    }
    CHECK(sum == 2);
}

CASE doacross(void) {
#pragma omp parallel for ordered(2) num_threads(2) schedule(static, 1)
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++) {
#pragma omp ordered depend(sink : i - 1, j)
            if (i == 0 && j == 1) hold();
#pragma omp ordered depend(source)
        }
    }
    END;
}

// The second iteration has no ordered section, and waits for its turn all the same.
CASE ordered_skipped(void) {
#pragma omp parallel for ordered num_threads(2) schedule(static, 1)
    for (int i = 0; i < 4; i++) {
        if (i == 0) hold();
        if (i != 1) {
#pragma omp ordered
            END;
        }
    }
    END;
}

// After a long spell in which the waiter had the section to itself.
CASE critical(void) {
    for (int i = 0; i < 1000; i++) {
#pragma omp critical(tally)
        END;
    }
    IN_TEAM {
        const int holds = is_holder();
#pragma omp critical(tally)
        if (holds) hold();
    }
    END;
}

// GCC makes these calls around an update that the processor has no instruction for. Both runtimes have them.
void GOMP_atomic_start(void), GOMP_atomic_end(void);

CASE atomic(void) {
    IN_TEAM {
        const int holds = is_holder();
        GOMP_atomic_start();
        if (holds) hold();
        GOMP_atomic_end();
    }
    END;
}

CASE lock(void) {
    omp_lock_t own;
    omp_init_lock(&own);
    IN_TEAM {
        const int holds = is_holder();
        omp_set_lock(&own);
        if (holds) hold();
        omp_unset_lock(&own);
    }
    omp_destroy_lock(&own);
}

CASE nest_lock(void) {
    omp_nest_lock_t own;
    omp_init_nest_lock(&own);
    IN_TEAM {
        const int holds = is_holder();
        omp_set_nest_lock(&own);
        omp_set_nest_lock(&own);
        CHECK(omp_test_nest_lock(&own) == 3);
        if (holds) hold();
        for (int i = 0; i < 3; i++) omp_unset_nest_lock(&own);
    }
    omp_destroy_nest_lock(&own);
}

// libgomp ends the workers of an inner team with their region.
CASE nested_team(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(1)
    IN_TEAM {
        if (omp_get_thread_num() == 0) hold();
    }
    END;
}

// As GCC compiled a region before version 4.9.
void GOMP_parallel_start(void (*)(void*), void*, unsigned), GOMP_parallel_end(void);

static void hold_if_numbered(void* number) {
    if (omp_get_thread_num() == *(int*)number) usleep(100000);
}

CASE split_region(void) {
    for (int number = 0; number < 2; number++) {
        GOMP_parallel_start(hold_if_numbered, &number, 2);
        hold_if_numbered(&number);
        GOMP_parallel_end();
    }
}

// Each kind is run by one thread at a taskwait, and by the other in the closing barrier.
#define TWO_TASKS(work)                                    \
    IN_TEAM _Pragma("omp master") {                        \
        for (int i = 0; i < 2; i++) _Pragma("omp task") {  \
                for (holding++; holding < 2;) usleep(100); \
                work;                                      \
            }                                              \
        _Pragma("omp taskwait")                            \
    }                                                      \
    END

// By a call that nothing times, and then by one that puts this function in the profile.
CASE tasks_that_block(void) {
    TWO_TASKS((syscall(SYS_nanosleep, &(struct timespec){0, 200000000}, NULL), usleep(2000)));
}

CASE tasks_that_end_in_libc(void) { TWO_TASKS(usleep(200000)); }

CASE tasks_that_call_the_runtime(void) {
    TWO_TASKS(for (const double end = omp_get_wtime() + 0.2; omp_get_wtime() < end;) omp_get_level());
}

// The worker idles for 0.2 s after a region that had a task.
CASE idle_after_tasks(void) {
    IN_TEAM
#pragma omp master
#pragma omp task
    usleep(1000);
    hold();
}

int main(int argc, char** argv) {
    for (int i = 1; i < argc; i++) {
        void (*run)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, argv[i]);
        CHECK(run != NULL);
        holding = 0;
        const double lost = seconds_lost(), start = omp_get_wtime();
        run();
        const double duration = omp_get_wtime() - start;
        printf("%f %f\n", duration, seconds_lost() - lost);
    }
}

// Checks the results of the OpenMP constructs whose calls have arguments on the stack, or a varying number of them.
#define NO_BURNERS
#include "common.h"

#include <omp.h>

static void check_taskloops(void) {
    long down = 0;
    unsigned long long high = 0;
    volatile unsigned long long base = 1ULL << 63;
    const unsigned long long first = base;
#pragma omp taskloop reduction(+ : down) num_tasks(5) priority(1)
    for (long i = 1000; i > -50; i -= 7) down += i;
#pragma omp taskloop reduction(+ : high) grainsize(3)
    for (unsigned long long i = first; i < first + 100; i += 3) high += i - first;
    CHECK(down == 71775 && high == 1683);
}

static void check_tasks(int length) {
    int order = 0, copied[length];
    for (int i = 0; i < length; i++) copied[i] = i;
    omp_event_handle_t event;
#pragma omp task detach(event) depend(out : order) shared(order)
    order = 1;
#pragma omp task depend(inout : order) firstprivate(copied) shared(order) priority(2)
    order = order * 100 + copied[length - 1];
    copied[length - 1] = 0;
    omp_fulfill_event(event);
#pragma omp taskwait
    CHECK(order == 100 + length - 1);
}

// More kinds of task than the collector keeps track of.
#define TASK _Pragma("omp task") __atomic_fetch_add(sum, __COUNTER__ + 1, __ATOMIC_RELAXED);
#define FIVE(x) x() x() x() x() x()
#define ONE_TASK() TASK
#define FIVE_TASKS() ONE_TASK() ONE_TASK() ONE_TASK() ONE_TASK() ONE_TASK()
#define TASKS_25() FIVE_TASKS() FIVE_TASKS() FIVE_TASKS() FIVE_TASKS() FIVE_TASKS()
#define TASKS_125() TASKS_25() TASKS_25() TASKS_25() TASKS_25() TASKS_25()

static void make_625_kinds_of_task(int* sum) { FIVE(TASKS_125) }

static void check_doacross(void) {
    static int paths[4][4][4];
#pragma omp parallel for ordered(3) num_threads(2) schedule(static, 1)
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            for (int k = 0; k < 4; k++) {
#pragma omp ordered depend(sink : i - 1, j, k)
                paths[i][j][k] = (i + j + k == 0) + (i ? paths[i - 1][j][k] : 0) + (j ? paths[i][j - 1][k] : 0) +
                                 (k ? paths[i][j][k - 1] : 0);
#pragma omp ordered depend(source)
            }
        }
    }
    CHECK(paths[3][3][3] == 1680);
}

int main(void) {
    int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    {
        check_taskloops();
        check_tasks(9);
        make_625_kinds_of_task(&sum);
    }
    CHECK(sum == 625 * 626 / 2);
    check_doacross();
    return say_ok();
}

// Bound to libgomp's locks of before GCC 4.4, which are smaller and belong to threads rather than tasks.
#define NO_BURNERS
#include "common.h"

typedef struct {
    int owner, count;
} old_nest_lock;

void omp_init_nest_lock(old_nest_lock*), omp_set_nest_lock(old_nest_lock*), omp_unset_nest_lock(old_nest_lock*);
int omp_test_nest_lock(old_nest_lock*);
__asm__(".symver omp_init_nest_lock, omp_init_nest_lock@OMP_1.0");
__asm__(".symver omp_set_nest_lock, omp_set_nest_lock@OMP_1.0");
__asm__(".symver omp_test_nest_lock, omp_test_nest_lock@OMP_1.0");
__asm__(".symver omp_unset_nest_lock, omp_unset_nest_lock@OMP_1.0");

int main(void) {
    struct {
        old_nest_lock lock;
        long neighbour;
    } data = {.neighbour = 7};
    omp_init_nest_lock(&data.lock);
    omp_set_nest_lock(&data.lock);
    CHECK(omp_test_nest_lock(&data.lock) == 2);
    omp_unset_nest_lock(&data.lock);
    omp_unset_nest_lock(&data.lock);
    CHECK(data.neighbour == 7);
    return say_ok();
}

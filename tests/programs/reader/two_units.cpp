// Built once as it is and once with -DSECOND_UNIT, to be named from every form of debug information. The units share
// types and inline functions, which dwz moves, and have functions in several parts, which need lists of ranges.
#include <stdio.h>
#include <stdlib.h>

namespace mesh {
struct Cell {
    volatile int value;
    int neighbours[6];
    __attribute__((always_inline)) int squared() const { return value * value; }
    __attribute__((always_inline)) int weight(int side) const {
        if (__builtin_expect(neighbours[side] < 0, 0)) {
            printf("%d", squared());
            abort();
        }
        return squared() + neighbours[side];
    }
};
}  // namespace mesh

int smooth(const mesh::Cell* cells, int count);

#ifdef SECOND_UNIT
int smooth(const mesh::Cell* cells, int count) {
    int sum = 0;
    for (int i = 0; i < count; ++i) sum += cells[i].weight(i % 6);
    return sum;
}
#else
static __attribute__((noinline)) int refine(const mesh::Cell* cells, int count) {
    int most = 0;
    for (int i = 0; i < count; ++i) most |= cells[i].weight(0) * cells[i].weight(1);
    return most;
}

int main(int count, char**) {
    static mesh::Cell cells[64];
    return refine(cells, count) + smooth(cells, count);
}
#endif

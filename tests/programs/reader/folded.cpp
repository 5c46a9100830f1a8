// Identical functions for a linker to fold, and functions with second names, which are no such thing.
#define APART __attribute__((noipa))

volatile int cell;

static inline __attribute__((always_inline)) void add_one() { cell = 77; }
static inline __attribute__((always_inline)) void zap_one() { cell = 77; }

extern "C" {
APART void add_halo() { add_one(); }
APART void zap_cells() { zap_one(); }

APART void solve_() { cell = 1; }
void SOLVE() __attribute__((alias("solve_")));
void __library_solve() __attribute__((alias("solve_")));

APART void new_name() { cell = 2; }
void old_name() __attribute__((alias("new_name")));
}

template <class Number>
APART Number twice(Number x) {
    return x + x;
}

struct Grid {
    Grid();
};

APART Grid::Grid() { cell = 3; }

int main(int count, char**) { return twice(count) + twice(static_cast<unsigned>(count)); }

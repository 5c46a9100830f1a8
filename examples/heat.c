// Heat spreads over a square plate from a hot spot in its middle. One of these functions is far slower than it need be:
//
//     cc -O2 -g examples/heat.c -o heat
//     strobo run --report -- ./heat
#include <stdio.h>

enum { SIZE = 2048, STEPS = 20 };

typedef double Plate[SIZE][SIZE];

static Plate plates[2];

// noinline gives each step a symbol of its own, as it would have in a program of several files.
__attribute__((noinline)) static void warm_the_middle(Plate plate) {
    for (int row = SIZE / 4; row < 3 * SIZE / 4; ++row) {
        for (int column = SIZE / 4; column < 3 * SIZE / 4; ++column) plate[row][column] += 1.0;
    }
}

__attribute__((noinline)) static void diffuse(Plate from, Plate to) {
    for (int column = 1; column < SIZE - 1; ++column) {
        for (int row = 1; row < SIZE - 1; ++row) {
            const double around =
                from[row - 1][column] + from[row + 1][column] + from[row][column - 1] + from[row][column + 1];
            to[row][column] = 0.2 * (from[row][column] + around);
        }
    }
}

__attribute__((noinline)) static double total_heat(Plate plate) {
    double total = 0;
    for (int row = 0; row < SIZE; ++row) {
        for (int column = 0; column < SIZE; ++column) total += plate[row][column];
    }
    return total;
}

int main(void) {
    for (int step = 1; step <= STEPS; ++step) {
        warm_the_middle(plates[step % 2]);
        diffuse(plates[step % 2], plates[1 - step % 2]);
        const double heat = total_heat(plates[1 - step % 2]);
        if (step % 10 == 0) printf("step %d: heat %.0f\n", step, heat);
    }
    return 0;
}

// Heat spreads over a square plate from a hot spot in its middle. Two of these functions are slower than they need be:
//     cc -O2 -g examples/heat.c -o heat
//     strobo run --report -- ./heat plate.txt
#include <stdio.h>
#include <string.h>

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

// Writes text if the file's name ends in .txt, and otherwise the bytes as they are in memory.
__attribute__((noinline)) static int save(Plate plate, const char* path) {
    FILE* file = fopen(path, "w");
    if (file == NULL) return 0;
    const char* extension = strrchr(path, '.');
    if (extension != NULL && strcmp(extension, ".txt") == 0) {
        for (int row = 0; row < SIZE; ++row) {
            for (int column = 0; column < SIZE; ++column) fprintf(file, "%.17g\n", plate[row][column]);
        }
    } else {
        fwrite(plate, sizeof(Plate), 1, file);
    }
    const int failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

int main(int argc, char** argv) {
    for (int step = 1; step <= STEPS; ++step) {
        warm_the_middle(plates[step % 2]);
        diffuse(plates[step % 2], plates[1 - step % 2]);
        const double heat = total_heat(plates[1 - step % 2]);
        if (step % 10 == 0) printf("step %d: heat %.0f\n", step, heat);
    }
    if (argc > 1 && !save(plates[1 - STEPS % 2], argv[1])) {
        perror(argv[1]);
        return 1;
    }
    return 0;
}

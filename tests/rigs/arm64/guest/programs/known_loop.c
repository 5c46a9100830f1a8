// Runs as many million instructions as its argument says, three calls deep and without frame pointers.
#include <stdlib.h>

#include "spin.h"

#define FRAME __attribute__((noipa, optimize("omit-frame-pointer", "no-optimize-sibling-calls")))

FRAME void inner(unsigned long instructions) { SPIN(instructions); }
FRAME void middle(unsigned long instructions) { inner(instructions); }
FRAME void outer(unsigned long instructions) { middle(instructions); }

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    outer(strtoul(argv[1], NULL, 10) * 1000000);
    return 0;
}

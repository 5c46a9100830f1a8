// Formats numbers in memory, through the same functions of libc as printf. That is no I/O.
#include "common.h"

int main(void) {
    char text[64];
    while (cpu_now() < 0.6)
        for (int i = 0; i < 10000; i++) CHECK(snprintf(text, sizeof text, "%g", i * 0.37) > 0);
}

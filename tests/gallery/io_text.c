// Finding: io in convert
// Numbers are turned into text in a buffer, as programs do before they write it in one piece.
#include "common.h"

OWN_FRAME static void convert(void) {
    char text[64];
    for (int i = 0; i < 10000; i++) CHECK(snprintf(text, sizeof text, "%g", i * 0.37) > 0);
}

int main(void) {
    while (cpu_now() < 0.6) convert();
}

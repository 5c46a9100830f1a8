// Finding: io in convert
// Numbers are turned into text in a buffer, which is then written in one piece.
#include "common.h"

#include <fcntl.h>

enum { kNumbers = 10000, kWidth = 24 };

OWN_FRAME static size_t convert(char* text) {
    size_t length = 0;
    for (int i = 0; i < kNumbers; i++) length += (size_t)snprintf(text + length, kWidth, "%.12f\n", i * 0.37);
    return length;
}

int main(void) {
    static char text[kNumbers * kWidth];
    const int file = open("numbers.txt", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    while (cpu_now() < 0.6) CHECK(pwrite(file, text, convert(text), 0) > 0);
}

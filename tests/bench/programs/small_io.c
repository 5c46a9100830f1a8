// Small pieces of I/O on a file in the current folder, in the way that the argument names.
#define NO_BURNERS
#include "tests/programs/common.h"

int main(int argc, char** argv) {
    CHECK(argc == 2);
    char name[] = "small-io-XXXXXX";
    const int file = mkstemp(name);
    FILE* stream = fdopen(file, "w");
    CHECK(stream != NULL && unlink(name) == 0);
    if (strcmp(argv[1], "write") == 0)
        for (int i = 0; i < 1500000; i++) CHECK(write(file, "seventeen bytes.\n", 17) == 17);
    if (strcmp(argv[1], "fprintf") == 0)
        for (int i = 0; i < 2000000; i++) CHECK(fprintf(stream, "%d %g\n", i, i * 0.5) > 0);
    if (strcmp(argv[1], "fwrite") == 0)
        for (long i = 0; i < 10000000; i++) CHECK(fwrite(&i, sizeof i, 1, stream) == 1);
    if (strcmp(argv[1], "putc") == 0)
        for (int i = 0; i < 50000000; i++) CHECK(putc('x', stream) == 'x');
}

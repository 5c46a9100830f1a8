// Leaks many blocks from one place, so that a leak checker's report shows any frame that only some of them have.
#include <stdio.h>
#include <stdlib.h>

static void* volatile last;

int main(void) {
    for (int i = 0; i < 100; i++) last = malloc(10000);
    puts("done");
    // A sanitizer that finds leaks exits without flushing.
    return fflush(stdout);
}

// Runs code that it has named in its perf map, says so, and waits to be killed.
#define NO_BURNERS
#include "common.h"

int main(void) {
    // Counts its argument down to zero.
#ifdef __aarch64__
    const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
    const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#endif
    char* code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* map = fopen(path, "w");
    CHECK(map != NULL && fprintf(map, "%p %zx count down\n", (void*)code, sizeof loop) > 0 && fclose(map) == 0);
    while (cpu_now() < 0.2) ((void (*)(long))code)(1000000);
    say_ok();
    sleep(60);
}

// Has its own malloc, which maps 4 MiB at a time with its lock held, and uses five of those.
#include "holding.h"

static char *next, *end;
static int is_locked;

OWN_FRAME void grow_pool(void) { end = (next = kept(MAP_PAGES(4 * kMiB, PROT_READ | PROT_WRITE))) + 4 * kMiB; }

void* malloc(size_t bytes) {
    if (is_locked++) abort();
    bytes = (bytes + 15) / 16 * 16;
    if (bytes > (size_t)(end - next)) grow_pool();
    void* block = next;
    next += bytes;
    is_locked = 0;
    return block;
}
void* calloc(size_t count, size_t size) { return malloc(count * size); }
void* realloc(void* block, size_t bytes) { return block ? memmove(malloc(bytes), block, bytes) : malloc(bytes); }
void free(void* block) { (void)block; }

int main(void) {
    for (int i = 0; i < 18 * kKiB; i++) touched(malloc(kKiB), kKiB);
}

// Usage: reuses_addresses [reserved-early].
// Finds room by mapping it, gives it back, and later takes it with MAP_FIXED. With one thread, that is safe.
#include "common.h"

static void* map_at(void* place, size_t bytes, int flags) {
    void* start = mmap(place, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

static const size_t kEarlyBytes = (size_t)150 << 30;
static void* early_room;

// This runs before the constructor of any library.
static void reserve_early(int argc) {
    if (argc > 1) early_room = map_at(NULL, kEarlyBytes, MAP_NORESERVE);
}
__attribute__((section(".preinit_array"), used)) static void (*const at_start)(int) = reserve_early;

int main(void) {
    if (early_room != NULL) {
        CHECK(munmap(early_room, kEarlyBytes) == 0);
        hot_spot(0.1);
        CHECK(map_at(early_room, kEarlyBytes, MAP_NORESERVE) == early_room);
    }
    const size_t sizes[] = {64 << 20, 4 << 10, 20 << 10, 1 << 20, 64 << 20};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        void* room = map_at(NULL, sizes[i], 0);
        CHECK(munmap(room, sizes[i]) == 0);
        for (int block = 0; block < 1000; block++) {
            void* volatile held = malloc(10000);
            CHECK(held != NULL);
        }
        hot_spot(0.1);
        CHECK(map_at(NULL, sizes[i], 0) == room);
        memset(mmap(room, sizes[i], PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), 1, sizes[i]);
    }
    return say_ok();
}

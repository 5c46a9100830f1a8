// Finding: imbalance in render_tiles
// Plain threads with unequal parts.
#include <thread>

#include "common.h"

DEFINE_BURNER(render_tiles)

int main() {
    std::thread first(render_tiles, 0.25);
    std::thread second(render_tiles, 1.0);
    first.join();
    second.join();
}

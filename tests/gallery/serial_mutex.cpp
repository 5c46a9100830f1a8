// Finding: serial in add_to_grid
// Needs idle CPUs
// Plain threads do most of their work under one mutex.
#include <mutex>
#include <thread>

#include "common.h"

DEFINE_BURNER(trace_ray)
DEFINE_BURNER(deposit)

std::mutex grid_lock;

OWN_FRAME void add_to_grid() {
    const std::lock_guard held(grid_lock);
    deposit(0.004);
}

int main() {
    const auto work = [] {
        for (int ray = 0; ray < 120; ray++) trace_ray(0.0005), add_to_grid();
    };
    std::thread first(work), second(work);
    first.join();
    second.join();
}

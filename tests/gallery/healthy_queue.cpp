// Two workers take small pieces of work from one queue, while the main thread only waits for them.
#include "common.h"

#include <atomic>
#include <thread>

int main() {
    std::atomic<int> pieces = 100;
    const auto work = [&] {
        while (pieces-- > 0) hot_spot(0.01);
    };
    std::thread one(work), other(work);
    one.join();
    other.join();
}

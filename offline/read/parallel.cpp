#include "offline/read/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace strobo::read {

size_t core_count() {
    cpu_set_t cores;
    const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    return std::max<size_t>(1, known ? CPU_COUNT(&cores) : std::thread::hardware_concurrency());
}

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
    std::atomic<size_t> next = 0;
    std::atomic_flag failed;
    std::exception_ptr failure;
    const auto take_turns = [&] {
        try {
            for (size_t i = next++; i < count; i = next++) work(i);
        } catch (...) {
            next = count;
            if (!failed.test_and_set()) failure = std::current_exception();
        }
    };
    std::vector<std::jthread> threads;
    try {
        while (threads.size() + 1 < std::min(count, core_count())) threads.emplace_back(take_turns);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): login nodes limit threads; fewer will do.
    }
    take_turns();
    threads.clear();
    if (failure) std::rethrow_exception(failure);
}

}  // namespace strobo::read

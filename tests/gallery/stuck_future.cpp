// Finding: stuck in await_result
// Launch: sh -c './job; true'
// A future waits on a bare futex.
#include <future>

#include "common.h"

DEFINE_BURNER(prepare)

OWN_FRAME int await_result(std::future<int> result) { return result.get() + 1; }

int main() {
    std::promise<int> never_kept;
    prepare(0.2);
    alarm(1);
    return await_result(never_kept.get_future());
}

// The sampling handler, warm, at several depths. Less `counter_read`, it is the cost of the walk and the histogram.

#include <benchmark/benchmark.h>
#include <execinfo.h>

#include <cstdlib>

#include "collector/sampling/process_start.h"
#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {
namespace {

template <typename Job>
[[gnu::noinline]] void at_depth(int64_t depth, const Job& job) {
    if (depth > 0) {
        at_depth(depth - 1, job);
    } else {
        job();
    }
    asm volatile("" ::: "memory");
}

/// The benchmark's own frames count towards the depth.
template <typename Job>
void with_frames(int64_t frames, const Job& job) {
    void* below[64];
    at_depth(frames - backtrace(below, std::size(below)), job);
}

void handler(benchmark::State& state) {
    setenv("STROBO_OUTPUT", "p", 1);
    start_profiling_main_thread();
    const AllSignalsBlocked blocked;
    with_frames(state.range(0), [&] {
        siginfo_t info{};
        info.si_code = POLL_IN;
        ucontext_t context{};
        getcontext(&context);
        for (auto _ : state) handle_sample_signal(info, context);
    });
}
BENCHMARK(handler)->Arg(15)->Arg(30)->Arg(60)->Arg(120)->Arg(240);

void counter_read(benchmark::State& state) {
    for (auto _ : state) {
        benchmark::DoNotOptimize(read_clock(thread_clock(0)));
        benchmark::DoNotOptimize(own_usage());
    }
}
BENCHMARK(counter_read);

}  // namespace
}  // namespace strobo::collector

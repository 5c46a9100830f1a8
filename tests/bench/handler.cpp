// The sampling handler, warm, at several depths.

#include <benchmark/benchmark.h>
#include <execinfo.h>

#include <cstdlib>

#include "collector/sampling/process_start.h"
#include "collector/sampling/sampled_thread.h"
#include "collector/system/this_process.h"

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

template <typename Sample>
void measure(benchmark::State& state, Sample sample) {
    setenv("STROBO_OUTPUT", "p", 1);
    start_profiling_main_thread();
    const AllSignalsBlocked blocked;
    with_frames(state.range(0), [&] {
        ucontext_t context{};
        getcontext(&context);
        for (auto _ : state) sample(context);
    });
}

void whole_handler(benchmark::State& state) {
    siginfo_t info{};
    info.si_code = POLL_IN;
    measure(state, [&](const ucontext_t& context) { handle_sample_signal(info, context); });
}
BENCHMARK(whole_handler)->Arg(30);

/// The clock and the counters are read by two system calls, whose results are made up here.
void without_counter_read(benchmark::State& state) {
    const rusage usage = own_usage();
    const Nanoseconds cpu = read_clock(thread_clock(0));
    measure(state, [&](const ucontext_t& context) {
        this_thread->record_sample(registers_of(context), usage, kMicrosecond, cpu, this_process.age());
    });
}
BENCHMARK(without_counter_read)->Arg(15)->Arg(30)->Arg(60)->Arg(120)->Arg(240);

}  // namespace
}  // namespace strobo::collector

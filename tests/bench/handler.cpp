// The sampling handler, warm, at several depths.

#include <benchmark/benchmark.h>
#include <execinfo.h>

#include <cstdlib>

#include "collector/sampling/process_start.h"
#include "collector/signals/sample_signal.h"
#include "collector/sources/clock_samples.h"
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
    setenv("STROBO_RATE", "250", 1);
    start_profiling_main_thread([]() noexcept {});
    const AllSignalsBlocked blocked;
    with_frames(state.range(0), [&] {
        ucontext_t context{};
        getcontext(&context);
        for (auto _ : state) sample(context);
    });
}

void whole_handler(benchmark::State& state) {
    // A real signal of the thread's timer, which is then handled over and over.
    siginfo_t info{};
    measure(state, [&](const ucontext_t& context) {
        const timespec at_once{};
        while (info.si_code != SI_TIMER) raw_call(SYS_rt_sigtimedwait, &sample_bit, &info, &at_once, sizeof sample_bit);
        handle_sample_signal(info, context);
    });
}
BENCHMARK(whole_handler)->Arg(30);

/// The clock and the counters are read by a system call, whose results are made up here.
void without_counter_read(benchmark::State& state) {
    const rusage usage = own_usage();
    const Nanoseconds cpu = read_clock(thread_clock(0));
    measure(state, [&](const ucontext_t& context) {
        const auto sample = [&](const OwnStack& own) {
            Recorder recorder(own, *this_thread, this_process.age(), cpu, true);
            record_sample(recorder, registers_of(context), {kMicrosecond, format::Measure::cpu}, &usage, cpu);
        };
        run_on(own_stack, sample);
    });
}
BENCHMARK(without_counter_read)->Arg(15)->Arg(30)->Arg(60)->Arg(120)->Arg(240);

}  // namespace
}  // namespace strobo::collector

// Loops that keep step with the tick, never sleep and call no clock, where perf_event is forbidden.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

/// It is compiled into the program and into a library. SPINS says which of its Parts each has.
const char* const kWaitingCode = R"(#include <stdint.h>
#ifdef __x86_64__
#define COUNTER __builtin_ia32_rdtsc()
#else
#define COUNTER ({ uint64_t count; __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count)); count; })
#endif
#define APART __attribute__((noipa, aligned(256)))
double counter(void);
void wait_until(double count), wait_for_change(volatile long* value, long seen);
#if SPINS & 1
APART double counter(void) { return COUNTER; }
#endif
#if SPINS & 2
APART void wait_until(double count) { while (counter() < count) continue; }
#endif
#if SPINS & 4
APART void wait_for_change(volatile long* value, long seen) { while (*value == seen) continue; }
#endif
)";
enum Part : uint8_t { counter = 1, wait_until = 2, wait_for_change = 4 };

/// Each round is one tick long. It works for a quarter of that, around the tick or between two, and then runs WAIT.
/// It ends by its CPU time, so that a busy machine leaves it as many samples.
/// With an argument, it only starts the rounds of another copy, through a file and a pipe.
const char* const kPacedProgram = R"(#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include "waiting.c"
#define POINTER_TO(function) ({ __typeof__(function)* volatile pointer = function; pointer; })
#define LOADED(function) ((__typeof__(function)*)dlsym(dlopen("./libwaiting.so", RTLD_NOW), #function))
static double now(clockid_t clock) { struct timespec t; clock_gettime(clock, &t); return t.tv_sec + t.tv_nsec * 1e-9; }
APART void work(long steps) { for (long i = 0, x = 1; i < steps; i++) { x = x * x + 1; __asm__ volatile("" : "+r"(x)); } }
int main(int words, char** word) {
    volatile long* rounds = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED, open("rounds", O_RDWR), 0);
    struct pollfd pipe = {open("pipe", O_RDWR | O_NONBLOCK), POLLIN};
    struct timespec resolution;
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    const double tick = resolution.tv_nsec * 1e-9, first = now(CLOCK_MONOTONIC), first_count = COUNTER;
    const double before = now(CLOCK_THREAD_CPUTIME_ID);
    work(2000000);
    const long steps = 2000000 * tick / 4 / (now(CLOCK_THREAD_CPUTIME_ID) - before);
#ifdef SET_UP
    while (now(CLOCK_THREAD_CPUTIME_ID) < SET_UP) for (volatile int i = 0; i < 100000; i++) continue;
#endif
    usleep(100000);
    for (double coarse = now(CLOCK_MONOTONIC_COARSE); now(CLOCK_MONOTONIC_COARSE) == coarse;) continue;
    const double start = now(CLOCK_MONOTONIC) + PHASE * tick;
    const double rate = (COUNTER - first_count) / (start - PHASE * tick - first);
    char byte;
    for (long round = 0; words > 1; round++) {
        const double next = start + round * tick;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){next, (next - (long)next) * 1e9}, 0);
        ++*rounds;
        if (write(pipe.fd, &byte, 1) != 1) return 1;
    }
    const double end = now(CLOCK_THREAD_CPUTIME_ID) + 0.58;
    for (long round = 0; round % 50 != 0 || now(CLOCK_THREAD_CPUTIME_ID) < end; round++) {
        const double deadline = first_count + (start + round * tick - first) * rate;
        const long seen = *rounds;
        WAIT;
        work(steps);
    }
})";

struct Way {
    const char* name;
    const char* wait;
    int in_program = 0, in_library = 0;  ///< Sums of Parts.
    const char* options = "-O2 -DPHASE=0.875";
};

nlohmann::json report_of(const Way& way, const char* runner = "without_perf_event") {
    const Sandbox box;
    box.write("paced.c", kPacedProgram);
    box.write("waiting.c", kWaitingCode);
    box.output_of(fmt::format("cc -O2 -DSPINS={} -shared -fPIC waiting.c -o libwaiting.so", way.in_library));
    // A pacer on the same CPU would put the program in doubt for its short turns.
    box.output_of(
        fmt::format("cc {} -DSPINS={} -DWAIT={} paced.c -o paced -Wl,--as-needed $PWD/libwaiting.so -ldl && "
                    "mkfifo pipe && truncate -s 8 rounds; "
                    "cpus=($(grep Cpus_allowed_list /proc/self/status | grep -Eo '[0-9]+')); "
                    "taskset -c ${{cpus[0]}} ./paced pacer & trap \"kill $!\" EXIT; "
                    "taskset -c ${{cpus[-1]}} {} strobo run -o p -- ./paced",
                    way.options, way.in_program, shell_word(way.wait), runner));
    return box.report("p --clock cpu");
}

class HiddenPaceAlone : public testing::TestWithParam<Way> {};

// The tick alone gives `work` all of the time, or gives all of it to the wait.
TEST_P(HiddenPaceAlone, LeavesNoRowCertainOfMostOfTheTime) {
    const nlohmann::json report = report_of(GetParam());
    // The search of the code is all that finds them if their rounds are counted on the heap.
    const bool has_spinning_function =
        ((GetParam().in_program | GetParam().in_library) & (wait_until | wait_for_change)) != 0;
    EXPECT_TRUE(!has_spinning_function || report["notes"].dump().find("a loop that spins") != std::string::npos)
        << report["notes"];
    const double all =
        row_named(report, "main")["total_seconds"].get<double>() + self_seconds(report, "[unattributed]");
    for (const auto& row : report["rows"]) {
        if (row["name"] == "work" || row["name"] == "wait_until") {
            EXPECT_LT(row["total_interval"][0].get<double>(), (row["name"] == "work" ? 0.7 : 0.85) * all) << row;
        }
    }
}

INSTANTIATE_TEST_SUITE_P(
    Spins, HiddenPaceAlone,
    testing::Values(
        Way{"on_the_counter", "while (COUNTER < deadline) continue"},
        Way{"unoptimised_in_a_function", "wait_until(deadline)", counter | wait_until, 0, "-O0 -DPHASE=0.875"},
        Way{"through_a_pointer_at_the_tick", "POINTER_TO(wait_until)(deadline)", counter | wait_until, 0,
            "-O2 -DPHASE=0.25"},
        Way{"through_a_pointer", "POINTER_TO(wait_until)(deadline)", counter | wait_until},
        Way{"in_a_library", "wait_until(deadline)", 0, counter | wait_until},
        Way{"in_a_plugin", "LOADED(wait_until)(deadline)", 0, counter | wait_until},
        Way{"on_the_counter_of_a_library", "wait_until(deadline)", wait_until, counter},
        Way{"on_memory_through_a_pointer", "POINTER_TO(wait_for_change)(rounds, seen)", wait_for_change},
        Way{"on_memory_in_a_library", "wait_for_change(rounds, seen)", 0, wait_for_change},
        Way{"on_a_counter_behind_a_pointer", "while (POINTER_TO(counter)() < deadline) continue", counter},
        Way{"on_memory_for_a_while", "for (long turn = 0; turn < 1L << 40 && *rounds == seen; turn++) continue"},
        Way{"on_shared_memory", "while (*rounds == seen) continue"},
        Way{"by_yielding", "while (*rounds == seen) sched_yield()"},
        Way{"by_reading", "while (read(pipe.fd, &byte, 1) < 0) continue"},
        Way{"by_polling", "while (poll(&pipe, 1, 0) == 0 || read(pipe.fd, &byte, 1) < 0) continue"}),
    [](const auto& way) { return way.param.name; });

// By then the audit is too sparse to tell. The tick alone gives `work` 0.6 s, for a true 0.15.
TEST(HiddenPaceThatStartsLateAlone, IsFoundWithPerfEventToo) {
    const Way way{"", "while (COUNTER < deadline) continue", 0, 0, "-O2 -DPHASE=0.875 -DSET_UP=2.5"};
    const nlohmann::json work = row_named(report_of(way, ""), "work");
    EXPECT_LT(work["total_interval"][0].get<double>(), 0.3) << work;
}

/// Its handler works for 0.4 ms of every 5, which the tick sees at five places at most. It prints that share.
const char* const kTimerProgram = R"(#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
static double now(void) { struct timespec t; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t); return t.tv_sec + t.tv_nsec * 1e-9; }
__attribute__((noipa)) void work(long steps) { for (long i = 0, x = 1; i < steps; i++) { x = x * x + 1; __asm__ volatile("" : "+r"(x)); } }
static volatile long rounds, steps;
static volatile double worked;
static void handle(int signal) { const double before = now(); work(steps); worked += now() - before; rounds++; }
int main(int words, char** word) {
    const double before = now();
    work(2000000);
    steps = 2000000 * 0.0004 / (now() - before);
    signal(SIGALRM, handle), signal(SIGPROF, handle);
    timer_t timer;
    if (word[1][0] != 't') setitimer(word[1][0] == 'r' ? ITIMER_REAL : ITIMER_PROF, &(struct itimerval){{0, 5000}, {0, 5000}}, 0);
    else timer_create(CLOCK_MONOTONIC, 0, &timer), timer_settime(timer, 0, &(struct itimerspec){{0, 5000000}, {0, 5000000}}, 0);
    while (rounds < 200) continue;
    printf("%f", worked / now());
})";

TEST(HiddenPaceOfATimerAlone, MovesTheThreadOffTheTickOrWidensItsIntervals) {
    const Sandbox box;
    box.write("timer.c", kTimerProgram);
    box.output_of("cc -O2 timer.c -o timer -lrt");
    for (const std::string argument : {"real", "prof", "timer_create"}) {
        const double share = std::stod(box.output_of("strobo run -r 250 -o p -- ./timer " + argument));
        const nlohmann::json report = box.report("p");
        // The tick gives it 0 or 20%. This is 4 standard deviations of 250 samples.
        EXPECT_NEAR(self_seconds(report, "work") / row_named(report, "main")["total_seconds"].get<double>(), share,
                    0.07)
            << argument;
        box.output_of("without_perf_event strobo run -o p -- ./timer " + argument);
        const nlohmann::json main = row_named(box.report("p"), "main");
        EXPECT_LT(main["self_interval"][0].get<double>(), 0.85 * main["self_seconds"].get<double>()) << argument;
    }
}

TEST(HiddenPace, IsNotSuspectedOfAProgramThatOnlyReadsTheCounterOrSpinsOnItsOwnMemory) {
    const Sandbox box;
    box.write("waiting.c", kWaitingCode);
    const auto notes_with = [&](int spins) {
        return box.output_of(
            fmt::format("cc -O2 -DSPINS={} -shared -fPIC waiting.c -o libwaiting.so && rm -rf p && "
                        "LD_PRELOAD=$PWD/libwaiting.so without_perf_event strobo run -o p -- baseline && COLUMNS=999 "
                        "strobo report p",
                        spins));
    };
    EXPECT_THAT(notes_with(counter | wait_for_change), testing::Not(testing::HasSubstr("a loop that spins")));
    EXPECT_THAT(notes_with(counter | wait_until), testing::HasSubstr("libwaiting.so has a loop that spins"));
}

}  // namespace
}  // namespace strobo::test

#include "collector/sampling/program_timers.h"

#include <sys/time.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

double share_hidden_by(Nanoseconds period, Nanoseconds tick) noexcept {
    constexpr Nanoseconds kMostPhases = 20;
    const Nanoseconds phases = period / std::gcd(period, tick);
    return phases > 0 && phases <= kMostPhases ? 1 / static_cast<double>(phases) : 0;
}

Nanoseconds period_of_itimer(int which) noexcept {
    itimerval timer{};
    raw_call(SYS_getitimer, which, &timer);
    return timer.it_interval.tv_sec * kSecond + timer.it_interval.tv_usec * kMicrosecond;
}

}  // namespace

double share_hidden_by_program_timers(Nanoseconds tick) noexcept {
    static constinit std::atomic<Nanoseconds> next_look{0};
    static constinit std::atomic<double> known_share{0};
    const Nanoseconds now = coarse_now();
    if (now < next_look) return known_share;
    next_look = now + 100 * kMillisecond;

    double share = share_hidden_by(period_of_itimer(ITIMER_REAL), tick);
    // These fire only on a tick, whatever their period, and the handler is mostly done before the next.
    for (const int which : {ITIMER_VIRTUAL, ITIMER_PROF}) {
        if (const Nanoseconds period = period_of_itimer(which); period > 0)
            share = std::max(share, share_hidden_by(std::max<Nanoseconds>(period / tick, 1) * tick, tick));
    }
    // The kernel numbers a process's POSIX timers from 0. Ours have no round periods.
    constexpr int kTimersAskedFor = 16;
    for (int id = 0; id < kTimersAskedFor; ++id) {
        if (itimerspec timer{}; raw_call(SYS_timer_gettime, id, &timer) == 0)
            share = std::max(share, share_hidden_by(nanoseconds_of(timer.it_interval), tick));
    }
    return known_share = share;
}

}  // namespace strobo::collector

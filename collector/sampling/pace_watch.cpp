#include "collector/sampling/pace_watch.h"

#include <algorithm>

namespace strobo::collector {
namespace {

constexpr int kPhases = 1 << 16;
/// Waking is exact to some tens of microseconds, and watching the clock to a few.
constexpr int kNear = kPhases / 128, kVeryNear = kPhases / 1024;
/// Where the phases of a loop are longer than this many ticks, keeping step can move only a small part of each.
constexpr int kMostTicksForEachEvent = 6;
constexpr Nanoseconds kCountingStep = 40 * kMillisecond;

/// Whether so many pairs of events lie within `distance` of each other as chance gives less than once in a million.
/// The turns of a shared CPU leave the phases a little uneven, which is allowed for.
bool are_too_many(uint32_t pairs, uint32_t events, int distance) noexcept {
    const double expected = events * (events - 1.0) * distance / kPhases;
    const double excess = pairs - 1.5 * expected - 8;
    return excess > 0 && excess * excess > 25 * expected;
}

}  // namespace

void PaceWatch::start(Nanoseconds tick, Nanoseconds now, uint64_t random) noexcept {
    *this = {};
    tick_ = tick;
    random_ = random;
    counting_since_ = now;
    ticked_before_ = -1;
    next_count_ = kCountingStep / 4;
}

/// A rest's random part spans a whole tick, so that one event's phase says nothing of the next one's.
void PaceWatch::rest(Nanoseconds now, Nanoseconds at_least) noexcept {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    resting_until_ = now + at_least + (static_cast<Nanoseconds>(random_ >> 48) * tick_ >> 16);
}

void PaceWatch::add_event(Nanoseconds at, Nanoseconds now, Nanoseconds cpu) noexcept {
    constexpr uint32_t kFewestEvents = 16;
    if (tick_ == 0) return;
    rest(now, tick_ / 4);
    uint32_t events = events_;
    const bool are_sparse = cpu - cpu_at_first_event_ > (events + 2) * tick_ * kMostTicksForEachEvent;
    if (events == 0 || events >= kMostEvents || are_sparse) {
        events = near_pairs_ = very_near_pairs_ = 0;
        first_event_ = now;
        cpu_at_first_event_ = cpu;
    }
    const auto phase = static_cast<uint16_t>(at % tick_ * kPhases / tick_);
    odds.add(phase, now, cpu, tick_);
    for (uint32_t i = 0; i < events; ++i) {
        const int ahead = static_cast<uint16_t>(phase - phases_[i]);
        const int distance = std::min(ahead, kPhases - ahead);
        near_pairs_ += distance < kNear ? 1 : 0;
        very_near_pairs_ += distance < kVeryNear ? 1 : 0;
    }
    phases_[events] = phase;
    events_ = ++events;
    if (events >= kFewestEvents &&
        (are_too_many(near_pairs_, events, kNear) || are_too_many(very_near_pairs_, events, kVeryNear))) {
        in_step_for_ = std::max(in_step_for_, now - first_event_);
        events_ = 0;
    }
}

void PaceWatch::on_wake(Nanoseconds now, Nanoseconds cpu) noexcept {
    if (now >= resting_until_) add_event(now, now, cpu);
}

bool PaceWatch::gap_may_be_a_tick(Nanoseconds now) const noexcept {
    if (last_tick_ == 0 || gap_ <= kGap || gap_ > 3 * kGap) return false;
    // A tick's signal comes a little after it, and most of all where the thread is in the kernel.
    return (now + kGap - last_tick_) % tick_ < now - reading_before_ + 2 * kGap;
}

/// A spin that was only off the CPU reads the time again as soon as it runs, and so right after any sample.
bool PaceWatch::gap_was_work(Nanoseconds now, Nanoseconds cpu) const noexcept {
    return spins_on_clock(cpu) && last_sample_ > reading_before_ && now - last_sample_ > kGap;
}

void PaceWatch::look_closer(Nanoseconds now, Usage usage) noexcept {
    // The turns of a shared CPU begin on the tick, whatever the program does. But a loop that keeps step can lose the
    // CPU in the work of every round, and the start of that work is the program's doing.
    if (std::exchange(preemptions_, usage.preemptions) != usage.preemptions && gap_ > kGap) {
        const bool counts = reading_before_ >= resting_until_ && gap_was_work(now, usage.cpu);
        return counts ? add_event(reading_before_, now, usage.cpu) : rest(now, 0);
    }
    if (gap_may_be_a_tick(now)) return;
    // Work starts on its deadline, and ends less exactly. But a short gap may be a slow tick, which starts as exactly.
    if (now >= resting_until_) add_event(gap_ > 3 * kGap ? reading_before_ : now, now, usage.cpu);
}

void PaceWatch::on_tick_count(Nanoseconds now, Nanoseconds ticked, Usage usage) noexcept {
    constexpr Nanoseconds kLongestCount = 10 * kCountingStep;
    next_count_ = usage.cpu + kCountingStep;
    if (ticked_before_ >= 0) {
        const Nanoseconds used = usage.cpu - usage_before_.cpu;
        const double expected = static_cast<double>(used) / static_cast<double>(tick_);
        const double excess = static_cast<double>(ticked - ticked_before_ - used) / static_cast<double>(tick_);
        const auto sleeps = static_cast<double>(usage.sleeps - usage_before_.sleeps);
        // By chance, each turn on the CPU meets a tick more or less than its share, and very short ones meet it singly.
        const double turns = sleeps + static_cast<double>(usage.preemptions - usage_before_.preemptions) + 1;
        const double variance = std::min(turns / 4, expected + std::max(excess, 0.0) / 2);
        // The collector's own starting makes a thread sleep a few times.
        constexpr double kFewestSleeps = 10;
        const bool sleeps_often = sleeps >= kFewestSleeps && sleeps * kMostTicksForEachEvent > expected;
        if (sleeps_often && excess * excess > std::max(20 * variance + 4, expected * expected / 25)) {
            in_step_for_ = std::max(in_step_for_, now - counting_since_);
        } else if (used < kLongestCount) {
            return;
        }
        counting_since_ = now;
    }
    ticked_before_ = ticked;
    usage_before_ = usage;
}

}  // namespace strobo::collector

#include "collector/sampling/round_watch.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

namespace strobo::collector {
namespace {

RoundWatch::Word ticks_between(Nanoseconds from, Nanoseconds to, Nanoseconds tick) noexcept {
    return static_cast<RoundWatch::Word>((to - from + tick / 2) / tick);
}

/// Calls `visit(index, word)` for each place of `first` that `later` has too, with the word that is now there.
template <typename Visit>
void for_each_common_place(const RoundWatch::Sighting& first, const RoundWatch::Sighting& later, Visit visit) noexcept {
    constexpr intptr_t kStart = RoundWatch::kFirstStackWord, kEnd = kStart + RoundWatch::kStackWords;
    const intptr_t shift =
        static_cast<intptr_t>(first.stack_start - later.stack_start) / intptr_t{sizeof(RoundWatch::Word)};
    for (intptr_t i = 0; i < kStart; ++i) visit(i, later.words[i]);
    const intptr_t end = std::min(kEnd, kEnd - shift);
#pragma GCC unroll 8
    for (intptr_t i = std::max(kStart, kStart - shift); i < end; ++i) visit(i, later.words[i + shift]);
}

}  // namespace

uintptr_t RoundWatch::Sighting::place_of(size_t index) const noexcept {
    return index < kFirstStackWord ? index : stack_start + (index - kFirstStackWord) * sizeof(Word);
}

std::optional<RoundWatch::Word> RoundWatch::Sighting::word_at(uintptr_t place) const noexcept {
    if (place < kFirstStackWord) return words[place];
    const size_t index = (place - stack_start) / sizeof(Word);
    return index < kStackWords ? std::optional(words[kFirstStackWord + index]) : std::nullopt;
}

bool RoundWatch::Line::holds(Word word, Word when) const noexcept {
    // A deadline that is worked out in floating point is rounded, and so the rise is not exact either. But a line that
    // wraps round can come near its first two values again, and a word may have no others.
    constexpr int64_t kFineRise = 1 << 14;
    const bool may_be_rounded =
        std::abs(int64_t{static_cast<int32_t>(rise)}) >= kFineRise && word != first && word != first + rise;
    return std::abs(int64_t{excess(word, when)}) <= (may_be_rounded ? 2 * (int64_t{when} + ticks) : 0);
}

/// A callee can have moved the word from its register to the stack. But any stack is full of small numbers.
bool RoundWatch::Line::lies_anywhere_in(const Sighting& sighting, Word when) const noexcept {
    constexpr Word kSmall = 1024;
    // A count has no branch, and so the compiler takes several words at a time.
    Word found = 0;
    for (const Word word : sighting.words) found += Word{word + kSmall > 2 * kSmall} & Word{excess(word, when) == 0};
    return found > 0;
}

/// Since the last hit.
RoundWatch::Word RoundWatch::Line::ticks_off_cpu(const Sighting& sighting, Nanoseconds tick) const noexcept {
    const Nanoseconds due = std::min(start + last_hit * tick + sighting.cpu - cpu_at_last_hit, sighting.time);
    return ticks_between(due, sighting.time, tick);
}

/// A loop that counts its rounds never makes up those that it lost while it was held up, and yet it has not drifted.
/// In one that mostly sleeps, the two can't be told apart.
void RoundWatch::Line::allow_for_hold_up(const Sighting& sighting, Nanoseconds tick) noexcept {
    constexpr Word kMostTicks = 64;
    const std::optional<Word> word = sighting.word_at(place);
    if (!word || 2 * busy_hits <= hits) return;
    const Word when = ticks_between(start, sighting.time, tick);
    for (Word lost = 0, most = std::min(ticks_off_cpu(sighting, tick), kMostTicks); lost <= most; ++lost) {
        if (!holds(*word, when - lost)) continue;
        start += lost * tick;
        ticks_lost += lost;
        return;
    }
}

/// A loop that has a deadline for each round does make them up.
void RoundWatch::Line::allow_for_catching_up(const Sighting& sighting, Nanoseconds tick) noexcept {
    const std::optional<Word> word = sighting.word_at(place);
    if (!word || !holds(*word, ticks_between(start, sighting.time, tick) + ticks_lost)) return;
    start -= std::exchange(ticks_lost, 0) * tick;
}

/// Whether the word has kept nearly the line's pace since it left it.
bool RoundWatch::Line::runs_beside(std::optional<Word> word, Word when) const noexcept {
    const int64_t due = std::abs(int64_t{static_cast<int32_t>(rise)}) * (when - last_hit);
    return word && due < INT32_MAX && 4 * std::abs(int64_t{excess(*word, when)}) < due;
}

Nanoseconds RoundWatch::Line::doubtful_cpu() const noexcept {
    constexpr uint32_t kFewestHits = 20;
    return hits >= kFewestHits ? (cpu_at_last_hit - cpu_before) / (hits + misses) * hits : 0;
}

Nanoseconds RoundWatch::doubtful_cpu() const noexcept {
    return on_ended_lines_ + std::ranges::max(lines_, {}, &Line::doubtful_cpu).doubtful_cpu();
}

bool RoundWatch::follows_a_line() const noexcept { return std::ranges::any_of(lines_, &Line::ticks); }

void RoundWatch::follow_lines(const Sighting& sighting, Nanoseconds tick) noexcept {
    // A loop that was held up takes a while to catch up, and one whose rounds last several ticks misses most.
    constexpr uint32_t kMostMisses = 12;
    for (Line& line : lines_) {
        if (line.ticks == 0) continue;
        const bool was_busy = line.ticks_off_cpu(sighting, tick) == 0;
        if (!was_busy) line.allow_for_hold_up(sighting, tick);
        if (line.ticks_lost > 0) line.allow_for_catching_up(sighting, tick);
        const Word when = ticks_between(line.start, sighting.time, tick);
        const std::optional<Word> in_place = sighting.word_at(line.place);
        if ((in_place && line.holds(*in_place, when)) || line.lies_anywhere_in(sighting, when)) {
            line.cpu_at_last_hit = sighting.cpu;
            line.last_hit = when;
            line.misses += std::exchange(line.misses_in_a_row, 0);
            ++line.hits;
            line.busy_hits += was_busy ? 1 : 0;
        } else if (++line.misses_in_a_row > kMostMisses) {
            // In drifting by a round, a loop has shown the tick each of its phases.
            const Nanoseconds ended = line.runs_beside(in_place, when) ? 0 : line.doubtful_cpu();
            on_ended_lines_ += ended;
            // The loop's other words have seen the same samples.
            for (Line& other : lines_) {
                if (ended > 0 && &other != &line)
                    other.cpu_before = std::min(line.cpu_at_last_hit, other.cpu_at_last_hit);
            }
            line = {};
        }
    }
}

void RoundWatch::add_line(Line line, Nanoseconds variable_delay, Nanoseconds tick) noexcept {
    // With such a rise a line soon wraps round, and meets any word that takes few values.
    constexpr int kMostZeroBits = 19;
    if (std::countr_zero(line.rise) > kMostZeroBits) return;
    // The collector's wrappers leave the time of the last tick on the stack.
    const Nanoseconds length = line.ticks * tick;
    const bool is_variable = line.place >= kRegisterWords && line.place < kFirstStackWord;
    if (!is_variable && std::abs(Nanoseconds{line.rise} - length) < length / 1000) return;
    if (is_variable) line.cpu_before = std::max<Nanoseconds>(line.cpu_before - variable_delay, 0);
    const auto is_the_same = [&](const Line& other) {
        const Word when = ticks_between(other.start, line.start, tick);
        return other.ticks != 0 && other.holds(line.first, when) &&
               other.holds(line.first + line.rise, when + line.ticks);
    };
    Line* vacant = std::ranges::find(lines_, 0U, &Line::ticks);
    if (vacant != std::end(lines_) && std::ranges::none_of(lines_, is_the_same)) *vacant = line;
}

void RoundWatch::Search::begin(const Sighting& sighting) noexcept {
    ++begun;
    sightings = ticks_to_second = 0;
    cpu_before = first.cpu;
    first = sighting;
}

void RoundWatch::look_for_lines(Search& search, Word spacing, const Sighting& sighting, Nanoseconds tick) noexcept {
    constexpr uint32_t kLongestSearch = 16;
    const Sighting& first = search.first;
    // Variables are found late, so they don't wait for the end of a search that began without them.
    if (first.words[kRegisterWords] == 0 && sighting.words[kRegisterWords] != 0) search.begun = 0;
    if (search.begun == 0 || ++search.sightings > kLongestSearch) return search.begin(sighting);
    const Word when = ticks_between(first.time, sighting.time, tick);
    if (when == search.ticks_to_second || when % spacing != 0) return;
    if (search.ticks_to_second == 0) {
        search.ticks_to_second = when;
        search.rises = {};
        return for_each_common_place(first, sighting,
                                     [&](size_t i, Word word) { search.rises[i] = word - first.words[i]; });
    }
    for_each_common_place(first, sighting, [&](size_t i, Word word) {
        if (search.rises[i] == 0 || word == first.words[i]) return;
        const Line line{first.place_of(i),      first.time, first.words[i],   search.rises[i],
                        search.ticks_to_second, when,       search.cpu_before};
        if (line.holds(word, when)) add_line(line, first.variable_delay, tick);
    });
    search.begin(sighting);
}

void RoundWatch::add(const Sighting& sighting, Nanoseconds tick) noexcept {
    follow_lines(sighting, tick);
    // A round can last several ticks. The search for those is slow, and must not hold up the one for the others.
    look_for_lines(slow_, slow_.begun % 2 == 1 ? 4 : 5, sighting, tick);
    look_for_lines(quick_, 1, sighting, tick);
}

}  // namespace strobo::collector

#pragma once
// Tells that a loop keeps step with the tick although it calls nothing that we wrap, however it waits. It makes no
// system call, so tests can drive it. Signal-safe, for whoever holds the thread's claim; zeroed memory is valid to
// start.

#include <array>
#include <optional>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// Nearly every loop has a count of its rounds, or a deadline, in a register, on the stack or in a variable of
/// Python's. If it keeps step, that word lies on a line: it gains exactly as much in each tick. Any other loop soon
/// drifts off such a line.
class RoundWatch {
public:
    /// The halves of a 64-bit value count apart, since the lower one follows a line of its own.
    using Word = uint32_t;
    static constexpr size_t kRegisterWords = 64, kVariableWords = 8, kStackWords = 1024;
    static constexpr size_t kFirstStackWord = kRegisterWords + kVariableWords;

    /// What a tick has found. A word's place is its address if it is on the stack, and otherwise its index.
    struct Sighting {
        Nanoseconds time, cpu;
        uintptr_t stack_start;
        std::array<Word, kFirstStackWord + kStackWords> words;  ///< The registers, the variables and the stack.

        Nanoseconds variable_delay;  ///< How long a loop can have run before its variables are among the words.

        [[nodiscard]] uintptr_t place_of(size_t index) const noexcept;
        [[nodiscard]] std::optional<Word> word_at(uintptr_t place) const noexcept;
    };

    void add(const Sighting& sighting, Nanoseconds tick) noexcept;
    /// The CPU time of the samples that lay on a line. It falls again if the loop turns out to drift.
    [[nodiscard]] Nanoseconds doubtful_cpu() const noexcept;
    [[nodiscard]] bool follows_a_line() const noexcept;

private:
    struct Line {
        uintptr_t place;
        Nanoseconds start;
        Word first, rise, ticks;  ///< It gains `rise` in so many `ticks`. 0 ticks is no line.
        Word last_hit;            ///< In ticks since the start, as `when` is below.
        /// The loop may have begun during the search before its own.
        Nanoseconds cpu_before, cpu_at_last_hit;
        uint32_t hits, misses, misses_in_a_row;
        uint32_t busy_hits;  ///< Those that came without time off the CPU since the one before.
        Word ticks_lost;     ///< By which hold-ups have put off its start.

        /// How far the word is above the line, times `ticks`.
        [[nodiscard]] int32_t excess(Word word, Word when) const noexcept {
            return static_cast<int32_t>((word - first) * ticks - rise * when);
        }
        [[nodiscard]] bool holds(Word word, Word when) const noexcept;
        [[nodiscard]] bool lies_anywhere_in(const Sighting& sighting, Word when) const noexcept;
        [[nodiscard]] Word ticks_off_cpu(const Sighting& sighting, Nanoseconds tick) const noexcept;
        void allow_for_hold_up(const Sighting& sighting, Nanoseconds tick) noexcept;
        void allow_for_catching_up(const Sighting& sighting, Nanoseconds tick) noexcept;
        [[nodiscard]] bool runs_beside(std::optional<Word> word, Word when) const noexcept;
        [[nodiscard]] Nanoseconds doubtful_cpu() const noexcept;
    };

    /// Takes three sightings, and then begins again.
    struct Search {
        uint32_t begun, sightings;
        Word ticks_to_second;  ///< 0 until there is a second.
        Nanoseconds cpu_before;
        Sighting first;
        decltype(Sighting::words) rises;  ///< From the first to the second.

        void begin(const Sighting& sighting) noexcept;
    };

    void follow_lines(const Sighting& sighting, Nanoseconds tick) noexcept;
    /// It uses only the sightings that are a multiple of `spacing` ticks apart.
    void look_for_lines(Search& search, Word spacing, const Sighting& sighting, Nanoseconds tick) noexcept;
    void add_line(Line line, Nanoseconds variable_delay, Nanoseconds tick) noexcept;

    Line lines_[4];
    Nanoseconds on_ended_lines_;
    Search quick_, slow_;
};

}  // namespace strobo::collector

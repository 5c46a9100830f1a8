#pragma once
// The tables that samples go into. A thread borrows one for each sample, and keeps coming back to the same one. So a
// busy thread has a table to itself, while any number of sleeping threads share one. A full table goes to the writer,
// and the thread takes another. All of it is signal-safe.

#include <atomic>
#include <span>

#include "collector/unwind/unwinder.h"
#include "runtime/safe/format/histogram.h"

namespace strobo::collector {

/// Wakes one of the threads that wait for a table, if there are any.
void announce_free_table() noexcept;

struct Table {
    enum class State : uint8_t { idle, borrowed, sealed };
    /// A table starts in plain memory, and the writer moves it to the live file.
    enum class Place : uint8_t { memory, wants_live_file, live_file, memory_for_good };

    std::atomic<State> state;
    std::atomic<Place> place;
    bool awaits_write;  ///< The writer has made its blob, and it stays sealed until that is in the file.
    uint32_t number;
    format::Histogram histogram;
    Unwinder unwinder;  ///< Its knowledge of modules serves each borrower.
    format::LiveTable memory;

    [[nodiscard]] bool try_borrow() noexcept {
        State expected = State::idle;
        return state.compare_exchange_strong(expected, State::borrowed, std::memory_order_acquire);
    }
    /// Both end a borrowing. A sealed table is the writer's, until it gives it back.
    void give_back() noexcept {
        state = State::idle;
        announce_free_table();
    }
    void seal() noexcept { state.store(State::sealed, std::memory_order_release); }
};

/// Once, at the start.
void plan_tables(size_t event_count) noexcept;

/// What a borrower may wait for. When thousands of threads wake at once, the one that is mapping a table and the writer
/// get a CPU only if the others stand back.
enum class Patience : uint8_t { none, for_memory, for_writer };

/// Tries `last`, and then the others from the one that `spread` picks. Null if all are full or in use.
Table* borrow_table(Table* last, uint32_t spread, Patience patience = Patience::none) noexcept;

/// Those that have not been needed yet are null.
std::span<const std::atomic<Table*>> all_tables() noexcept;

/// In a forked child, which has no copy of them.
void forget_tables() noexcept;

}  // namespace strobo::collector

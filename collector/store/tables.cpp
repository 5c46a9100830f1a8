#include "collector/store/tables.h"

#include <linux/futex.h>

#include <algorithm>

#include "collector/system/limits.h"
#include "collector/system/memory.h"
#include "collector/system/own_memory.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr uint32_t kMostCpus = 448;
/// Full tables that can wait for a slow file system, beyond two for each CPU.
constexpr uint32_t kSpareTables = 128;

constexpr uint32_t kMostTables = 2 * kMostCpus + kSpareTables;

alignas(kLargeGlobal) std::atomic<Table*> made_tables[kMostTables];
/// Set by the one thread that makes the table of that number.
std::atomic<bool> is_claimed[kMostTables];
std::atomic<uint32_t> tables_reached;
std::atomic<int> tables_being_made, table_waiters, table_news;
/// So that a file system that hangs holds up one lot of threads, and not every later one.
std::atomic<bool> waiting_was_in_vain;
uint32_t cpu_count;
size_t events_in_tables;

Table* make_table(uint32_t number) noexcept {
    if (is_claimed[number].exchange(true)) return nullptr;
    for (uint32_t reached = tables_reached; reached <= number;)
        tables_reached.compare_exchange_weak(reached, number + 1);
    ++tables_being_made;
    auto* table = map_own<Table>(InChild::absent);
    if (table != nullptr) {
        table->state = Table::State::borrowed;
        table->number = number;
        table->histogram.open(table->memory, this_process.key, number, events_in_tables);
    }
    made_tables[number] = table;
    is_claimed[number] = table != nullptr;
    --tables_being_made;
    return table;
}

Table* find_table(uint32_t spread, bool may_make, Patience patience) noexcept {
    constexpr uint32_t kOnlyForSamples = 16;
    const uint32_t limit = 2 * cpu_count + kSpareTables - (patience != Patience::none ? kOnlyForSamples : 0);
    for (uint32_t step = 0; step < limit; ++step) {
        const uint32_t number = (spread % cpu_count + step) % limit;
        Table* table = made_tables[number].load(std::memory_order_acquire);
        if (table != nullptr && !table->try_borrow()) continue;
        if (table == nullptr && may_make) table = make_table(number);
        if (table == nullptr) continue;
        waiting_was_in_vain = false;
        return table;
    }
    return nullptr;
}

Table* wait_for_table(uint32_t spread, Patience patience) noexcept {
    const Nanoseconds end = monotonic_now() + (patience == Patience::for_writer ? kSecond : 100 * kMillisecond);
    Table* table = nullptr;
    ++table_waiters;
    for (Nanoseconds left = 0; (left = end - monotonic_now()) > 0;) {
        const int news = table_news;
        const bool one_is_coming = tables_being_made > 0;
        table = find_table(spread, !one_is_coming, patience);
        if (table != nullptr || (!one_is_coming && (patience != Patience::for_writer || waiting_was_in_vain))) break;
        const timespec time = timespec_of(left);
        raw_call(SYS_futex, &table_news, FUTEX_WAIT_PRIVATE, news, &time);
    }
    --table_waiters;
    if (table == nullptr) table = find_table(spread, true, patience);
    if (table == nullptr && patience == Patience::for_writer) waiting_was_in_vain = true;
    return table;
}

}  // namespace

void plan_tables(size_t event_count) noexcept {
    events_in_tables = event_count;
    cpu_count = std::min(usable_cpus(), kMostCpus);
}

void announce_free_table() noexcept {
    if (table_waiters == 0) return;
    ++table_news;
    raw_call(SYS_futex, &table_news, FUTEX_WAKE_PRIVATE, 1);
}

Table* borrow_table(Table* last, uint32_t spread, Patience patience) noexcept {
    if (last != nullptr && last->try_borrow()) return last;
    Table* table = find_table(spread, patience == Patience::none || tables_being_made == 0, patience);
    return table != nullptr || patience == Patience::none ? table : wait_for_table(spread, patience);
}

std::span<const std::atomic<Table*>> all_tables() noexcept { return {made_tables, tables_reached.load()}; }

void forget_tables() noexcept {
    std::ranges::fill(is_claimed, false);
    std::fill_n(made_tables, tables_reached.exchange(0), nullptr);
    tables_being_made = table_waiters = 0;
}

}  // namespace strobo::collector

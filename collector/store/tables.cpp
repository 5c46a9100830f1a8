#include "collector/store/tables.h"

#include <algorithm>

#include "collector/system/limits.h"
#include "collector/system/own_memory.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr uint32_t kMostCpus = 448;
/// Full tables that can wait for a slow file system, beyond two for each CPU.
constexpr uint32_t kSpareTables = 128;

std::atomic<Table*> tables[2 * kMostCpus + kSpareTables];
std::atomic<uint32_t> tables_reached;
uint32_t cpu_count;
size_t events_in_tables;

Table* make_table(uint32_t number) noexcept {
    auto* table = map_own<Table>(InChild::absent);
    if (table == nullptr) return nullptr;
    table->state = Table::State::borrowed;
    table->number = number;
    table->histogram.open(table->memory, this_process.key, number, events_in_tables);
    // The loser of a race leaves its pages mapped.
    if (Table* none = nullptr; !tables[number].compare_exchange_strong(none, table)) return nullptr;
    for (uint32_t reached = tables_reached; reached <= number;)
        tables_reached.compare_exchange_weak(reached, number + 1);
    return table;
}

}  // namespace

void plan_tables(size_t event_count) noexcept {
    events_in_tables = event_count;
    cpu_count = std::min(usable_cpus(), kMostCpus);
}

Table* borrow_table(Table* last, uint32_t spread) noexcept {
    if (last != nullptr && last->try_borrow()) return last;
    const uint32_t limit = 2 * cpu_count + kSpareTables;
    for (uint32_t step = 0; step < limit; ++step) {
        const uint32_t number = (spread % cpu_count + step) % limit;
        Table* table = tables[number].load(std::memory_order_acquire);
        if (table != nullptr && table->try_borrow()) return table;
        if (table == nullptr && (table = make_table(number)) != nullptr) return table;
    }
    return nullptr;
}

std::span<const std::atomic<Table*>> all_tables() noexcept { return {tables, tables_reached.load()}; }

void forget_tables() noexcept { std::fill_n(tables, tables_reached.exchange(0), nullptr); }

}  // namespace strobo::collector

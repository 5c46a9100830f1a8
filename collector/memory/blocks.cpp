#include "collector/memory/blocks.h"

#include "collector/memory/hooks.h"
#include "collector/memory/pages.h"

namespace strobo::memory {
namespace {

struct BlockBucket {
    static constexpr size_t kBlocks = 8;
    std::atomic<const void*> addresses[kBlocks];
    Holding holdings[kBlocks];
};

/// A block whose bucket is full goes to the next table, which is four times as large. So nothing ever has to move.
constexpr int kTables = 8, kFirstTableBits = 9;
constinit std::atomic<BlockBucket*> block_tables[kTables]{};

constexpr int bits_of_table(int table) noexcept { return kFirstTableBits + 2 * table; }

size_t bucket_number(const void* block, int table) noexcept {
    // Blocks lie at even distances, which one multiplication would not spread well.
    const uint64_t mixed = reinterpret_cast<uintptr_t>(block) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> (64 - bits_of_table(table));
}

/// A count that has once been full stays so.
void change_filter(const void* block, int change) noexcept {
    const std::atomic_ref<uint8_t> filter = filter_for(block);
    for (uint8_t count = filter; count != UINT8_MAX && !filter.compare_exchange_weak(count, count + change);) continue;
}

}  // namespace

void remember_block(const void* block, const Holding& holding) noexcept {
    // An allocator's own functions, such as dallocx, free blocks unseen.
    if (may_be_sampled(block)) release_block(block);
    for (int table = 0; table < kTables; ++table) {
        BlockBucket* buckets = pages_at(block_tables[table], sizeof(BlockBucket) << bits_of_table(table));
        if (buckets == nullptr) break;
        BlockBucket& bucket = buckets[bucket_number(block, table)];
        for (size_t i = 0; i < BlockBucket::kBlocks; ++i) {
            const void* vacant = nullptr;
            if (bucket.addresses[i] != nullptr || !bucket.addresses[i].compare_exchange_strong(vacant, block)) continue;
            bucket.holdings[i] = holding;
            return change_filter(block, 1);
        }
    }
    release(holding);
    note_lack_of_room();
}

std::optional<Holding> release_block(const void* block) noexcept {
    for (int table = 0; table < kTables && block != nullptr; ++table) {
        BlockBucket* buckets = block_tables[table];
        if (buckets == nullptr) break;
        BlockBucket& bucket = buckets[bucket_number(block, table)];
        for (size_t i = 0; i < BlockBucket::kBlocks; ++i) {
            if (bucket.addresses[i].load(std::memory_order_relaxed) != block) continue;
            const Holding holding = bucket.holdings[i];
            bucket.addresses[i].store(nullptr, std::memory_order_release);
            change_filter(block, -1);
            release(holding);
            return holding;
        }
    }
    return std::nullopt;
}

}  // namespace strobo::memory

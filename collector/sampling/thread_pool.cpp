#include "collector/sampling/thread_pool.h"

#include <bit>

#include "collector/system/memory.h"
#include "collector/system/own_memory.h"

namespace strobo::collector {
namespace {

constexpr uint32_t kMaxSlots = 32768;
/// Each mapping is as large as all before it, up to this many slots.
constexpr uint32_t kMostInMapping = 256;

std::atomic<ThreadSlot*> mappings[kMaxSlots / kMostInMapping + 9];
alignas(kLargeGlobal) std::atomic<ThreadSlot*> slots[kMaxSlots];
std::atomic<uint32_t> slots_made;
/// The first free slot's number plus one, under a count of changes that tells a stale value from a current one.
std::atomic<uint64_t> free_slots;

uint64_t next_version(uint64_t head, uint32_t link) noexcept { return ((head >> 32) + 1) << 32 | link; }

ThreadSlot* pop_free_slot() noexcept {
    for (uint64_t head = free_slots; static_cast<uint32_t>(head) != 0;) {
        ThreadSlot* slot = slots[static_cast<uint32_t>(head) - 1];
        if (free_slots.compare_exchange_weak(head, next_version(head, slot->next_free))) return slot;
    }
    return nullptr;
}

ThreadSlot* make_slot() noexcept {
    const uint32_t number = slots_made < kMaxSlots ? slots_made++ : kMaxSlots;
    if (number >= kMaxSlots) return nullptr;
    const uint32_t count = std::clamp(std::bit_floor(number), 1U, kMostInMapping);
    std::atomic<ThreadSlot*>& mapping =
        mappings[std::bit_width(std::min(number, kMostInMapping - 1)) + number / kMostInMapping];
    if (ThreadSlot* none = nullptr; mapping == nullptr) {
        // The loser of a race leaves its pages mapped and untouched.
        mapping.compare_exchange_strong(none, static_cast<ThreadSlot*>(map_own(count * sizeof(ThreadSlot))));
    }
    if (mapping == nullptr) return nullptr;
    ThreadSlot* slot = mapping + number % count;
    slot->number = slot->thread.home_table = number;
    slots[number] = slot;
    return slot;
}

}  // namespace

ThreadSlot* take_slot() noexcept {
    ThreadSlot* slot = pop_free_slot();
    return slot != nullptr ? slot : make_slot();
}

void return_slot(ThreadSlot& slot) noexcept {
    uint64_t head = free_slots;
    do {
        slot.next_free = static_cast<uint32_t>(head);
    } while (!free_slots.compare_exchange_weak(head, next_version(head, slot.number + 1)));
}

std::span<const std::atomic<ThreadSlot*>> all_slots() noexcept {
    return {slots, std::min(slots_made.load(), kMaxSlots)};
}

void reset_memory_after_fork(ThreadSlot* kept) noexcept {
    drop_own_memory_after_fork(address_of(kept));
    free_slots = 0;
    std::ranges::fill(mappings, nullptr);
    std::fill_n(slots, std::min(slots_made.exchange(0), kMaxSlots), nullptr);
    if (kept == nullptr) return;
    // Its pages were not wiped if the fork was made on its stack.
    if (kept->thread.tid() != 0) std::memset(static_cast<void*>(&kept->start), 0, sizeof *kept - sizeof kept->stack);
    slots[slots_made++] = kept;
}

}  // namespace strobo::collector

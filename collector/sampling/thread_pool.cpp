#include "collector/sampling/thread_pool.h"

#include <sys/mman.h>

namespace strobo::collector {
namespace {

constexpr uint32_t kMaxSlots = 32768;
/// A guard page costs two mappings, and a program with very many threads needs its whole allowance of those.
constexpr uint32_t kGuardedSlots = 1024;

std::atomic<ThreadSlot*> slots[kMaxSlots];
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
    auto* slot = number < kMaxSlots ? static_cast<ThreadSlot*>(map_pages(sizeof(ThreadSlot))) : nullptr;
    if (slot == nullptr) return nullptr;
    if (number < kGuardedSlots) raw_call(SYS_mprotect, slot, kSmallestPage, PROT_NONE);
    slot->number = number;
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

void reset_slots_after_fork(ThreadSlot* kept) noexcept {
    free_slots = 0;
    for (size_t number = all_slots().size(); number-- > 0;) {
        ThreadSlot* slot = slots[number];
        if (slot == nullptr) continue;
        if (slot->thread.tid() != 0) slot->thread.forget_after_fork();
        map_pages(sizeof(ThreadSlot) - sizeof slot->stack, &slot->table);
        slot->number = static_cast<uint32_t>(number);
        if (slot != kept) return_slot(*slot);
    }
}

}  // namespace strobo::collector

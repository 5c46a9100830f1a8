#include "collector/memory/mappings.h"

#include <algorithm>

#include "collector/memory/hooks.h"
#include "collector/memory/pages.h"

namespace strobo::memory {
namespace {

/// The kernel's usual limit for a process.
constexpr size_t kMostMappings = 65536;
/// A slot's end while it is vacant, and a bit of it while a thread has the slot to itself.
constexpr uintptr_t kVacant = 0, kTaken = uintptr_t{1} << 63;

/// The ranges lie together, since they are searched one by one.
struct MappingSlots {
    struct {
        std::atomic<uintptr_t> start, end;
    } ranges[kMostMappings];
    Mapping mappings[kMostMappings];
};

constinit std::atomic<MappingSlots*> mapping_slots{nullptr};
constinit std::atomic<size_t> slots_in_use{0}, first_vacant{0}, reservations{0};

void fill_slot(MappingSlots& slots, size_t slot, const Mapping& mapping) noexcept {
    slots.mappings[slot] = mapping;
    slots.ranges[slot].start = mapping.start;
    slots.ranges[slot].end = mapping.end;
}

/// Takes the slot if its mapping overlaps the range. Its holder may be the code that a handler has interrupted, or a
/// thread that a fork left behind, so the wait has a limit.
bool take_if_overlapping(MappingSlots& slots, size_t slot, uintptr_t start, uintptr_t end) noexcept {
    constexpr int kMostTurns = 200;
    auto& range = slots.ranges[slot];
    for (int turn = 0; turn < kMostTurns; ++turn) {
        uintptr_t its_end = range.end;
        if ((its_end & ~kTaken) <= start || range.start >= end) return false;
        if ((its_end & kTaken) == 0 && range.end.compare_exchange_strong(its_end, its_end | kTaken)) return true;
        raw_call(SYS_sched_yield);
    }
    return false;
}

/// Leaves the part before `address` in `mapping`, and gives the rest.
Mapping split_at(Mapping& mapping, uintptr_t address) noexcept {
    const auto share = [&](int64_t& bytes) {
        const auto rest =
            static_cast<int64_t>(__int128{bytes} * (mapping.end - address) / (mapping.end - mapping.start));
        return bytes -= rest, rest;
    };
    Mapping rest{address, mapping.end, mapping.is_reserved, {mapping.holding.site}};
    if (address == mapping.end) return rest;
    rest.holding.reported = share(mapping.holding.reported);
    rest.holding.guiding = share(mapping.holding.guiding);
    mapping.end = address;
    return rest;
}

void vacate_slot(MappingSlots& slots, size_t slot) noexcept {
    if (slots.mappings[slot].is_reserved) --reservations;
    slots.ranges[slot].end = kVacant;
    for (size_t first = first_vacant; slot < first && !first_vacant.compare_exchange_weak(first, slot);) continue;
}

}  // namespace

void remember_mapping(const Mapping& mapping) noexcept {
    MappingSlots* slots = pages_at(mapping_slots, sizeof(MappingSlots));
    size_t first = first_vacant;
    for (size_t slot = first; slots != nullptr && slot < kMostMappings; ++slot) {
        std::atomic<uintptr_t>& end = slots->ranges[slot].end;
        if (uintptr_t vacant = kVacant; end != kVacant || !end.compare_exchange_strong(vacant, kTaken)) continue;
        first_vacant.compare_exchange_strong(first, slot + 1);
        for (size_t used = slots_in_use; used <= slot && !slots_in_use.compare_exchange_weak(used, slot + 1);) continue;
        if (mapping.is_reserved) ++reservations;
        return fill_slot(*slots, slot, mapping);
    }
    release(mapping.holding);
    note_lack_of_room();
}

bool release_piece(uintptr_t start, uintptr_t end, Which which, Mapping& piece) noexcept {
    if (start >= end || (which == Which::reserved && reservations == 0)) return false;
    for (size_t slot = slots_in_use; slot-- > 0;) {
        MappingSlots& slots = *mapping_slots.load(std::memory_order_relaxed);
        if (!take_if_overlapping(slots, slot, start, end)) continue;
        Mapping before = slots.mappings[slot];
        // The slot can have been given to another mapping with the same end.
        if (before.start >= end || (which == Which::reserved && !before.is_reserved)) {
            fill_slot(slots, slot, before);
            continue;
        }
        piece = split_at(before, std::max(start, before.start));
        const Mapping after = split_at(piece, std::min(end, piece.end));
        const bool has_before = before.start < before.end, has_after = after.start < after.end;
        // First, or a thread that unmaps that part now would find it nowhere.
        if (has_before && has_after) remember_mapping(after);
        if (has_before || has_after) {
            fill_slot(slots, slot, has_before ? before : after);
        } else {
            vacate_slot(slots, slot);
        }
        release(piece.holding);
        return true;
    }
    return false;
}

void release_range(uintptr_t start, uintptr_t end) noexcept {
    for (Mapping piece{}; release_piece(start, end, Which::any, piece);) {
        if (piece.start == start) start = piece.end;
        if (piece.end == end) end = piece.start;
    }
}

}  // namespace strobo::memory

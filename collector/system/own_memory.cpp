#include "collector/system/own_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "collector/system/memory.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

/// Whoever sets `start` has the place, and it counts once `end` is set too.
struct OwnMapping {
    std::atomic<uintptr_t> start, end;
    InChild fate;
};

constexpr size_t kMaxOwnMappings = 8192;
alignas(kLargeGlobal) constinit OwnMapping own_mappings[kMaxOwnMappings]{};
constinit std::atomic<size_t> places_ever_used{0};

std::span<OwnMapping> listed_mappings() noexcept {
    return {own_mappings, std::min(places_ever_used.load(), kMaxOwnMappings)};
}

void list_mapping(const void* start, size_t bytes, InChild fate) noexcept {
    const auto take = [&](OwnMapping& place) {
        uintptr_t none = 0;
        if (place.start != 0 || !place.start.compare_exchange_strong(none, address_of(start))) return false;
        place.fate = fate;
        place.end = address_of(start) + in_whole_pages(bytes);
        return true;
    };
    while (std::ranges::none_of(listed_mappings(), take) && places_ever_used < kMaxOwnMappings) ++places_ever_used;
}

void unlist(OwnMapping& place) noexcept {
    place.end = 0;
    place.start = 0;
}

void* map_listed(size_t bytes, InChild fate) noexcept {
    // From Linux 6.7, MAP_STACK keeps huge pages away, which would make all of a sparsely used mapping resident.
    void* start = map_unlocked(bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start != nullptr) list_mapping(start, bytes, fate);
    return start;
}

}  // namespace

void* map_pages(size_t bytes) noexcept { return map_listed(bytes, InChild::kept); }

void unmap_pages(void* start, size_t bytes) noexcept {
    const std::span listed = listed_mappings();
    const auto place = std::ranges::find(listed, address_of(start), [](auto& mapping) { return mapping.start.load(); });
    if (place != listed.end()) unlist(*place);
    unmap_unlisted(start, bytes);
}

void* map_own(size_t bytes, InChild fate) noexcept {
    bytes = in_whole_pages(bytes);
    void* start = map_listed(bytes, fate);
    if (start == nullptr) return nullptr;
    raw_call(SYS_madvise, start, bytes, MADV_NOHUGEPAGE);
    if (fate == InChild::wiped) raw_call(SYS_madvise, start, bytes, MADV_WIPEONFORK);
    if (fate == InChild::absent) raw_call(SYS_madvise, start, bytes, MADV_DONTFORK);
    return start;
}

void list_as_own(std::span<const char> memory) noexcept { list_mapping(memory.data(), memory.size(), InChild::kept); }

AddressRange own_mapping_from(uintptr_t address) noexcept {
    AddressRange lowest{};
    for (const OwnMapping& place : listed_mappings()) {
        const AddressRange range{place.start, place.end};
        if (range.start != 0 && range.end > address && (lowest.end == 0 || range.start < lowest.start)) lowest = range;
    }
    return lowest;
}

void drop_own_memory_after_fork(uintptr_t spared) noexcept {
    for (OwnMapping& place : listed_mappings()) {
        const AddressRange range{place.start, place.end};
        // Without an end, another thread was in the middle of listing it.
        if (range.end != 0 && (place.fate == InChild::kept || range.holds(spared))) continue;
        if (range.end != 0 && place.fate == InChild::wiped)
            unmap_unlisted(pointer_to<void>(range.start), range.end - range.start);
        unlist(place);
    }
}

}  // namespace strobo::collector

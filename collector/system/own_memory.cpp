#include "collector/system/own_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

struct OwnMapping {
    AddressRange range;
    InChild fate;
};

constexpr size_t kMaxOwnMappings = 2048;
OwnMapping own_mappings[kMaxOwnMappings];
std::atomic<size_t> own_mapping_count;

std::span<OwnMapping> listed_mappings() noexcept {
    return {own_mappings, std::min(own_mapping_count.load(), kMaxOwnMappings)};
}

void list_mapping(const void* start, size_t bytes, InChild fate) noexcept {
    if (const size_t number = own_mapping_count++; number < kMaxOwnMappings)
        own_mappings[number] = {{address_of(start), address_of(start) + in_whole_pages(bytes)}, fate};
}

}  // namespace

void* map_own(size_t bytes, InChild fate) noexcept {
    bytes = in_whole_pages(bytes);
    void* start = map_pages(bytes);
    if (start == nullptr) return nullptr;
    raw_call(SYS_madvise, start, bytes, MADV_NOHUGEPAGE);
    if (fate == InChild::wiped) raw_call(SYS_madvise, start, bytes, MADV_WIPEONFORK);
    if (fate == InChild::absent) raw_call(SYS_madvise, start, bytes, MADV_DONTFORK);
    list_mapping(start, bytes, fate);
    return start;
}

void list_as_own(std::span<const char> memory) noexcept { list_mapping(memory.data(), memory.size(), InChild::kept); }

AddressRange own_mapping_from(uintptr_t address) noexcept {
    AddressRange lowest{};
    for (const auto& [range, fate] : listed_mappings()) {
        if (range.end > address && (lowest.end == 0 || range.start < lowest.start)) lowest = range;
    }
    return lowest;
}

void drop_own_memory_after_fork(uintptr_t spared) noexcept {
    size_t kept = 0;
    for (OwnMapping& place : listed_mappings()) {
        const OwnMapping mapping = place;
        place = {};
        // Another thread was in the middle of listing it.
        if (mapping.range.start == 0 || mapping.range.end == 0) continue;
        if (mapping.fate == InChild::kept || mapping.range.holds(spared)) {
            own_mappings[kept++] = mapping;
        } else if (mapping.fate == InChild::wiped) {
            unmap_pages(pointer_to<void>(mapping.range.start), mapping.range.end - mapping.range.start);
        }
    }
    own_mapping_count = kept;
}

}  // namespace strobo::collector

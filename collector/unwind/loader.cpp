#include "collector/unwind/loader.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "collector/system/fallbacks.h"

namespace strobo::collector {
namespace {

/// glibc 2.35's dl_find_object, which older headers lack.
struct FoundObject {
    uint64_t flags;
    uintptr_t start, end;
    const link_map* map;
    uint64_t rest[12];
};
int (*find_object)(uintptr_t, FoundObject*);

/// The last of the objects that were loaded with the program, as far as can be told: the loader's own.
const link_map* last_permanent;
uintptr_t program_header;

LoadedObject describe_object(const link_map* place, const link_map& map, uintptr_t start) noexcept {
    const link_map* permanent = last_permanent;
    while (permanent != nullptr && permanent != place) permanent = permanent->l_prev;
    return {place == _r_debug.r_map ? program_header : start, map.l_addr, address_of(map.l_name), permanent != nullptr};
}

/// Another thread may be changing the list, so every read is checked.
std::optional<LoadedObject> search_loader_list(uintptr_t address) noexcept {
    constexpr int kMaxObjects = 20000;
    const link_map* best_place = nullptr;
    link_map best{};
    uintptr_t best_start = 0;
    const link_map* place = _r_debug.r_map;
    link_map map{};
    for (int i = 0; i < kMaxObjects && copy_if_readable(&map, address_of(place), sizeof map); ++i, place = map.l_next) {
        const uintptr_t start = i == 0 ? program_header : map.l_addr;
        if (start > address || start <= best_start) continue;
        best_place = place;
        best = map;
        best_start = start;
    }
    if (best_place == nullptr) return std::nullopt;
    return describe_object(best_place, best, best_start);
}

}  // namespace

void meet_loader() noexcept {
    if (!fallbacks.loader) find_object = reinterpret_cast<decltype(find_object)>(dlsym(RTLD_NEXT, "_dl_find_object"));
    for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
        if (map->l_addr == _r_debug.r_ldbase) last_permanent = map;
    }
    // The main program is listed first. Unlike a library's, its addresses need not start at zero.
    dl_iterate_phdr(
        [](dl_phdr_info* program, size_t, void*) {
            const ElfW(Phdr)* segment = program->dlpi_phdr;
            while (segment->p_type != PT_LOAD) ++segment;
            program_header = program->dlpi_addr + segment->p_vaddr - segment->p_offset;
            return 1;
        },
        nullptr);
}

std::optional<LoadedObject> object_around(uintptr_t address) noexcept {
    if (find_object == nullptr) return search_loader_list(address);
    FoundObject found{};
    link_map map{};
    if (find_object(address, &found) != 0 || !copy_if_readable(&map, address_of(found.map), sizeof map)) {
        return std::nullopt;
    }
    return describe_object(found.map, map, found.start);
}

bool may_still_hold(uintptr_t header, uintptr_t address) noexcept {
    FoundObject found;
    return find_object == nullptr || (find_object(address, &found) == 0 && found.start == header);
}

bool program_uses_libc() noexcept {
    for (const ElfW(Dyn)* entry = _r_debug.r_map->l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_NEEDED) return true;
    }
    return false;
}

}  // namespace strobo::collector

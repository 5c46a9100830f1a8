#include "collector/system/early_start.h"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "collector/system/export_tables.h"
#include "collector/system/memory.h"
#include "runtime/safe/kernel/own_library.h"

namespace strobo::collector {
namespace {

const link_map& holder_of(uintptr_t code) noexcept {
    const link_map* holder = _r_debug.r_map;
    for (const link_map* object = holder; object != nullptr; object = object->l_next) {
        if (object->l_addr <= code && (object->l_addr > holder->l_addr || holder->l_addr > code)) holder = object;
    }
    return *holder;
}

bool path_has(const link_map& object, std::string_view part) noexcept {
    return std::string_view(object.l_name).find(part) != std::string_view::npos;
}

bool is_ours(const link_map& object) noexcept { return path_has(object, "/libstrobo-"); }

bool needs_no_constructor(const link_map& object) noexcept {
    constexpr std::string_view kReady[] = {"/libc.so", "/libdl.so",    "/libpthread.so", "/librt.so",
                                           "/ld-",     "/libjemalloc", "/libtcmalloc",   "/libmimalloc"};
    return is_ours(object) || std::ranges::any_of(kReady, [&](auto name) { return path_has(object, name); });
}

uintptr_t dynamic_value(const link_map& object, ElfW(Sxword) tag) noexcept {
    const ElfW(Dyn)* found = object.l_ld;
    while (found->d_tag != tag && found->d_tag != DT_NULL) ++found;
    return found->d_tag == tag ? found->d_un.d_val : 0;
}

template <typename Item>
const Item* dynamic_table(const link_map& object, ElfW(Sxword) tag) noexcept {
    // The loader has added the bias, unless the section is read-only.
    const uintptr_t value = dynamic_value(object, tag);
    return pointer_to<const Item>(value + (value < object.l_addr ? object.l_addr : 0));
}

std::span<const ElfW(Rela)> relocations_of(const link_map& object, ElfW(Sxword) table, ElfW(Sxword) size) noexcept {
    return {dynamic_table<ElfW(Rela)>(object, table), dynamic_value(object, size) / sizeof(ElfW(Rela))};
}

uintptr_t bound_address(const link_map& object, const ElfW(Rela) & relocation) noexcept {
    return *pointer_to<const uintptr_t>(object.l_addr + relocation.r_offset);
}

/// For a library that is linked with `-z now`.
bool imports_need_no_constructor(const link_map& library) noexcept {
    return std::ranges::all_of(relocations_of(library, DT_JMPREL, DT_PLTRELSZ), [&](const ElfW(Rela) & call) {
        const uintptr_t code = bound_address(library, call);
        return code == 0 || needs_no_constructor(holder_of(code));
    });
}

/// libc calls these for us, and --memory's wrappers hide who has them.
bool allocator_needs_no_constructor() noexcept {
    return std::ranges::all_of(std::array<std::string_view, 3>{"malloc", "calloc", "free"}, [](std::string_view name) {
        const link_map* object = _r_debug.r_map;
        while (object != nullptr && (is_ours(*object) || !ExportTables(object->l_addr, object->l_ld).find(name)))
            object = object->l_next;
        return object != nullptr && needs_no_constructor(*object);
    });
}

}  // namespace

bool is_time_for_early_start() noexcept { return environ != nullptr && raw_call(SYS_gettid) == raw_call(SYS_getpid); }

bool can_start_before_constructors() noexcept {
    for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
        if (is_ours(*object) && !imports_need_no_constructor(*object)) return false;
    }
    return allocator_needs_no_constructor();
}

bool program_calls_start_hook() noexcept {
    const link_map& program = *_r_debug.r_map;
    const auto* symbols = dynamic_table<ElfW(Sym)>(program, DT_SYMTAB);
    const auto* names = dynamic_table<char>(program, DT_STRTAB);
    const auto is_hook = [&](const ElfW(Rela) & relocation) {
        return std::string_view(names + symbols[ELF64_R_SYM(relocation.r_info)].st_name) == "__gmon_start__" &&
               bound_address(program, relocation) - address_of(own_library().data()) < own_library().size();
    };
    return dynamic_value(program, DT_INIT) != 0 &&
           std::ranges::any_of(relocations_of(program, DT_RELA, DT_RELASZ), is_hook);
}

bool is_in_program(uintptr_t code) noexcept { return &holder_of(code) == _r_debug.r_map; }

uintptr_t find_in_own_libraries(std::string_view name) noexcept {
    for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
        const auto symbol = is_ours(*object) ? ExportTables(object->l_addr, object->l_ld).find(name) : std::nullopt;
        if (symbol) return object->l_addr + symbol->st_value;
    }
    return 0;
}

}  // namespace strobo::collector

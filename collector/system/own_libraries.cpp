#include "collector/system/own_libraries.h"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "collector/system/link_maps.h"
#include "collector/system/memory.h"
#include "runtime/safe/settings/words.h"

namespace strobo::collector {
namespace {

/// Calls that are made on the program's behalf, such as those for its locks and its memory, must still reach a
/// stand-in.
// clang-format off
constexpr std::string_view kCalledAtStart[] = {
    "__cxa_at_quick_exit", "__errno_location", "__register_atfork", "dl_iterate_phdr", "dladdr", "dladdr1",
    "dlerror", "dlsym", "dlvsym", "getauxval", "getpagesize", "getrlimit", "makecontext", "mprotect", "on_exit",
    "pthread_getcpuclockid", "pthread_key_create", "pthread_self", "pthread_setspecific", "secure_getenv", "snprintf",
    "sysconf"};
// clang-format on

bool is_named(const link_map& object, std::string_view start) noexcept {
    return settings::base_name(object.l_name).starts_with(start);
}

const link_map* library_named(std::string_view start) noexcept {
    const link_map* object = _r_debug.r_map;
    while (object != nullptr && !is_named(*object, start)) object = object->l_next;
    return object;
}

bool is_ours(const link_map& object) noexcept { return is_named(object, "libstrobo-"); }

bool is_part_of_libc(const link_map& object) noexcept {
    return is_named(object, "libc.so") || is_named(object, "libdl.so") || is_named(object, "libpthread.so");
}

uintptr_t function_in(const link_map& object, std::string_view name) noexcept {
    const auto symbol = symbol_in(object, name);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? object.l_addr + symbol->st_value : 0;
}

uintptr_t find_function(std::string_view name, bool (*is_searched)(const link_map&)) noexcept {
    for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next) {
        if (const uintptr_t function = is_searched(*object) ? function_in(*object, name) : 0) return function;
    }
    return 0;
}

/// The loader has made it read-only.
void overwrite(uintptr_t& slot, uintptr_t value) noexcept {
    const auto page_size = reinterpret_cast<int (*)()>(find_in_libc("getpagesize"));
    const uintptr_t page = address_of(&slot) & -static_cast<uintptr_t>(page_size());
    if (raw_call(SYS_mprotect, page, 1, PROT_READ | PROT_WRITE) == 0) slot = value;
}

/// For a library that is linked with `-z now`.
void bind_calls_of(const link_map& library, const link_map& c_library) noexcept {
    const auto* symbols = dynamic_table<ElfW(Sym)>(library.l_addr, library.l_ld, DT_SYMTAB);
    const auto* names = dynamic_table<char>(library.l_addr, library.l_ld, DT_STRTAB);
    const std::span calls(dynamic_table<ElfW(Rela)>(library.l_addr, library.l_ld, DT_JMPREL),
                          dynamic_value(library.l_ld, DT_PLTRELSZ) / sizeof(ElfW(Rela)));
    for (const ElfW(Rela) & call : calls) {
        uintptr_t& slot = *pointer_to<uintptr_t>(library.l_addr + call.r_offset);
        // An object's code lies before its dynamic section.
        if (AddressRange{c_library.l_addr, address_of(c_library.l_ld)}.holds(slot)) continue;
        const std::string_view name = names + symbols[ELF64_R_SYM(call.r_info)].st_name;
        if (std::ranges::count(kCalledAtStart, name) == 0) continue;
        if (const uintptr_t own = find_in_libc(name); own != 0 && own != slot) overwrite(slot, own);
    }
}

}  // namespace

void bind_own_calls_to_libc() noexcept {
    static constinit std::atomic<bool> was_called{false};
    if (was_called.exchange(true)) return;
    const link_map* c_library = library_named("libc.so");
    for (const link_map* object = _r_debug.r_map; c_library != nullptr && object != nullptr; object = object->l_next) {
        if (is_ours(*object)) bind_calls_of(*object, *c_library);
    }
}

uintptr_t find_in_own_libraries(std::string_view name) noexcept { return find_function(name, is_ours); }

uintptr_t find_in_libc(std::string_view name) noexcept { return find_function(name, is_part_of_libc); }

bool has_library(std::string_view start) noexcept { return library_named(start) != nullptr; }

}  // namespace strobo::collector

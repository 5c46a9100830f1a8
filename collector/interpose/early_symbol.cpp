#include "collector/interpose/early_symbol.h"

#include <link.h>
#include <sys/auxv.h>

#include "collector/system/libc.h"
#include "collector/system/link_maps.h"
#include "collector/system/memory.h"

namespace strobo::collector {

void* find_next_without_loader(const char* name) noexcept {
    const link_map* object = this_library();
    // What comes after the loader itself may have been opened later, and can be closed at any moment.
    while (object != nullptr && (object = object->l_next) != nullptr && object->l_addr != _r_debug.r_ldbase) {
        if (const auto symbol = symbol_in(*object, name)) {
            const bool is_plain = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
            return is_plain ? pointer_to<void>(object->l_addr + symbol->st_value) : nullptr;
        }
    }
    return nullptr;
}

void bind_clock_to_vdso() noexcept {
    const uintptr_t vdso = getauxval(AT_SYSINFO_EHDR);
    const link_map* object = _r_debug.r_map;
    // It comes before any library.
    while (object != nullptr && object->l_addr != vdso && object->l_ld != _DYNAMIC) object = object->l_next;
    if (vdso == 0 || object == nullptr || object->l_addr != vdso) return;
    for (const char* name : {"__vdso_clock_gettime", "__kernel_clock_gettime"}) {
        if (const auto symbol = symbol_in(*object, name))
            libc.clock_gettime =
                reinterpret_cast<decltype(libc.clock_gettime)>(pointer_to<void>(vdso + symbol->st_value));
    }
}

}  // namespace strobo::collector

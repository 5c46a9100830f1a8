#pragma once
// Reads the loader's list of objects, and their dynamic sections. It takes no lock and allocates nothing.

#include "collector/system/export_tables.h"

namespace strobo::collector {

/// 0 if there is no such entry, or no section.
inline uintptr_t dynamic_value(const ElfW(Dyn) * dynamic, ElfW(Sxword) tag) noexcept {
    for (; dynamic != nullptr && dynamic->d_tag != DT_NULL; ++dynamic) {
        if (dynamic->d_tag == tag) return dynamic->d_un.d_val;
    }
    return 0;
}

/// The table that such an entry points to, or null.
template <typename Item>
const Item* dynamic_table(uintptr_t bias, const ElfW(Dyn) * dynamic, ElfW(Sxword) tag) noexcept {
    // The loader has added the bias, unless the section is read-only.
    const uintptr_t value = dynamic_value(dynamic, tag);
    return reinterpret_cast<const Item*>(value + (value != 0 && value < bias ? bias : 0));
}

/// The one that the calling code is part of, or null.
inline const link_map* this_library() noexcept {
    const link_map* object = _r_debug.r_map;
    while (object != nullptr && object->l_ld != _DYNAMIC) object = object->l_next;
    return object;
}

inline std::optional<ElfW(Sym)> symbol_in(const link_map& object, std::string_view name) noexcept {
    return ExportTables(object.l_addr, object.l_ld).find(name);
}

/// Searches from `object` up to `end`. Null if none of those defines it.
inline const link_map* first_to_define(std::string_view name, const link_map* object,
                                       const link_map* end = nullptr) noexcept {
    while (object != end && !symbol_in(*object, name)) object = object->l_next;
    return object != end ? object : nullptr;
}

}  // namespace strobo::collector

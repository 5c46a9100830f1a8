#include "collector/unwind/loader.h"

#include <dlfcn.h>

#include "collector/interpose/next_symbol.h"
#include "collector/sources/overflows.h"

namespace strobo::collector {

// dlopen is left alone: it behaves according to who calls it.
STROBO_WRAP(int, dlclose, void* library) {
    collect_overflows_around_unloading();
    const int result = next_dlclose()(library);
    ++unload_count;
    collect_overflows_around_unloading();
    return result;
}

namespace {

const link_map* library_around(const void* address) noexcept {
    Dl_info info;
    link_map* library = nullptr;
    return dladdr1(address, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) != 0 ? library : nullptr;
}

void* find_in_scope_of(const link_map* library, const char* name) noexcept {
    const bool is_ours = library == library_around(&symbol_dlclose);
    // The main program has no name, and its scope leads back to us.
    if (library == nullptr || is_ours || library->l_name[0] == '\0') return nullptr;
    void* handle = dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) return nullptr;
    void* found = dlsym(handle, name);
    next_dlclose()(handle);
    return found;
}

bool was_loaded_before(const link_map* first, const link_map* second) noexcept {
    while (second != nullptr && second != first) second = second->l_prev;
    return second != nullptr;
}

}  // namespace

void* find_beside(const char* name, const void* address) noexcept {
    void* found = find_in_scope_of(library_around(address), name);
    dlerror();
    return found;
}

void* find_for_caller(const char* name, const void* caller) noexcept {
    const link_map* library = library_around(caller);
    void* found = dlsym(RTLD_NEXT, name);
    // The global scope comes first, as it stood when the caller was bound.
    if (found == nullptr || (library != nullptr && !was_loaded_before(library_around(found), library))) {
        const auto object = object_around(address_of(caller));
        void* local = found != nullptr && object && object->permanent ? nullptr : find_in_scope_of(library, name);
        if (local != nullptr) found = local;
    }
    // A library can also rely on the one that it was opened with.
    while (found == nullptr && library != nullptr) found = find_in_scope_of(library = library->l_prev, name);
    dlerror();
    return found;
}

}  // namespace strobo::collector

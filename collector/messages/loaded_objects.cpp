#include "collector/messages/loaded_objects.h"

#include <dlfcn.h>

#include <algorithm>

namespace strobo::messages {
namespace {

/// Visits them in the order of their loading, until `visit` returns true.
template <typename Visit>
void visit_objects(Visit visit) noexcept {
    const auto visit_one = [](dl_phdr_info* info, size_t, void* argument) {
        LoadedObject object{info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, 0, {info->dlpi_phdr, info->dlpi_phnum}};
        for (const ElfW(Phdr) & segment : object.segments) {
            if (segment.p_type != PT_LOAD) continue;
            object.begin = std::min(object.begin, object.bias + segment.p_vaddr);
            object.end = std::max(object.end, object.bias + segment.p_vaddr + segment.p_memsz);
        }
        return (*static_cast<Visit*>(argument))(object) ? 1 : 0;
    };
    dl_iterate_phdr(visit_one, &visit);
}

/// Another library's constructor can call MPI before this is known.
size_t objects_at_start = SIZE_MAX;

void* definition_in(const LoadedObject& object, const char* name) noexcept {
    const auto symbol = collector::ExportTables(object.bias, object.dynamic_section()).find(name);
    return symbol ? reinterpret_cast<void*>(object.bias + symbol->st_value) : nullptr;
}

}  // namespace

const ElfW(Dyn) * LoadedObject::dynamic_section() const noexcept {
    const auto dynamic = std::ranges::find(segments, Word{PT_DYNAMIC}, &ElfW(Phdr)::p_type);
    return dynamic != segments.end() ? reinterpret_cast<const ElfW(Dyn)*>(bias + dynamic->p_vaddr) : nullptr;
}

std::optional<LoadedObject> loaded_object_at(Word address) noexcept {
    std::optional<LoadedObject> found;
    visit_objects([&](const LoadedObject& object) {
        if (object.holds(address)) found = object;
        return found.has_value();
    });
    return found;
}

LoadedObject our_object() noexcept { return *loaded_object_at(reinterpret_cast<Word>(&objects_at_start)); }

void count_objects_at_start() noexcept {
    size_t count = 0;
    visit_objects([&](const LoadedObject&) { return ++count == 0; });
    objects_at_start = count;
}

bool was_loaded_at_start(const void* address) noexcept {
    size_t earlier = 0;
    visit_objects([&](const LoadedObject& object) {
        if (object.holds(reinterpret_cast<Word>(address))) return true;
        ++earlier;
        return false;
    });
    return earlier < objects_at_start;
}

void keep_loaded(const void* address) noexcept {
    if (was_loaded_at_start(address)) return;
    if (const auto object = loaded_object_at(reinterpret_cast<Word>(address)))
        dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD);
}

void* find_in_scope_of(const LoadedObject& object, const char* name) noexcept {
    if (object.path[0] == '\0' || object.begin == our_object().begin) return nullptr;
    if (void* own = definition_in(object, name)) return own;
    void* handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) return nullptr;
    void* found = dlsym(handle, name);
    dlclose(handle);
    return found;
}

void* first_definition_elsewhere(const char* name) noexcept {
    const Word ours = our_object().begin;
    bool is_after_ours = false;
    void* found = nullptr;
    visit_objects([&](const LoadedObject& object) {
        if (is_after_ours) found = definition_in(object, name);
        is_after_ours = is_after_ours || object.begin == ours;
        return found != nullptr;
    });
    return found;
}

}  // namespace strobo::messages

#pragma once
// Questions to the dynamic loader. All of them take its lock.

#include <link.h>

#include <optional>
#include <span>

#include "collector/messages/call.h"
#include "collector/system/link_maps.h"

namespace strobo::messages {

/// The executable or a shared library.
struct LoadedObject {
    const char* path;  ///< Empty for the executable.
    Word bias;
    Word begin, end;
    std::span<const ElfW(Phdr)> segments;

    [[nodiscard]] bool holds(Word address) const noexcept { return address >= begin && address < end; }
    /// Null if it has none.
    [[nodiscard]] const ElfW(Dyn) * dynamic_section() const noexcept;
    [[nodiscard]] Word dynamic_value(int tag) const noexcept {
        return collector::dynamic_value(dynamic_section(), tag);
    }
    template <typename Item>
    [[nodiscard]] const Item* dynamic_table(int tag) const noexcept {
        return collector::dynamic_table<Item>(bias, dynamic_section(), tag);
    }
};

std::optional<LoadedObject> loaded_object_at(Word address) noexcept;
/// This library.
LoadedObject our_object() noexcept;
void count_objects_at_start() noexcept;
bool was_loaded_at_start(const void* address) noexcept;
/// Stops dlclose from unloading the library, for the sake of the pointers that we keep into it.
void keep_loaded(const void* address) noexcept;

/// A symbol of a library, or of one that it needs. Null for the executable, whose scope leads back to us.
void* find_in_scope_of(const LoadedObject& object, const char* name) noexcept;
/// The first definition in a library loaded after ours, whatever its scope. It runs no constructor and leaves dlerror
/// alone, so it can be used while libraries are being loaded.
void* first_definition_elsewhere(const char* name) noexcept;

}  // namespace strobo::messages

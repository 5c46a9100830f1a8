#pragma once
// Questions to the dynamic loader. All of them take its lock.

#include <link.h>

#include <optional>
#include <span>

#include "collector/messages/call.h"

namespace strobo::messages {

/// The executable or a shared library.
struct LoadedObject {
    const char* path;  ///< Empty for the executable.
    Word bias;
    Word begin, end;
    std::span<const ElfW(Phdr)> segments;

    [[nodiscard]] bool holds(Word address) const noexcept { return address >= begin && address < end; }
    /// The value of an entry of its dynamic section, or 0.
    [[nodiscard]] Word dynamic_value(int tag) const noexcept;
    /// The table that such an entry points to, or null.
    template <typename Item>
    [[nodiscard]] const Item* dynamic_table(int tag) const noexcept {
        // The loader has added the bias, unless the section is read-only.
        const Word value = dynamic_value(tag);
        return reinterpret_cast<const Item*>(value == 0 || holds(value) ? value : value + bias);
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

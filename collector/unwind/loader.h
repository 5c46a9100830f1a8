#pragma once
// What the dynamic loader has mapped, found without its lock. All but `meet_loader` is signal-safe.

#include <link.h>

#include <atomic>
#include <optional>

#include "collector/system/memory.h"

namespace strobo::collector {

struct LoadedObject {
    uintptr_t header;  ///< The address of its ELF header.
    uintptr_t bias;
    uintptr_t name;  ///< The address of the loader's name for it, which is empty for the main program.
    bool permanent;  ///< Loaded with the program, so never unloaded.
};

/// Once, at the start.
void meet_loader() noexcept;

/// The only object that can hold `address`. Its program headers say whether it does.
std::optional<LoadedObject> object_around(uintptr_t address) noexcept;

/// False if the loader says that `address` is no longer in the object at `header`. True is no licence to read it: the
/// loader unmaps an object before it forgets it.
bool may_still_hold(uintptr_t header, uintptr_t address) noexcept;

/// False for a program that has an interpreter but no libraries: it may use the thread pointer for something else.
bool program_uses_libc() noexcept;

/// Counts the program's calls of dlclose.
inline constinit std::atomic<uint32_t> unload_count{0};

}  // namespace strobo::collector

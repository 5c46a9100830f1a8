#pragma once

#include <algorithm>

#include "collector/unwind/image.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {

struct Module {
    AddressRange extent;
    uintptr_t header;
    uintptr_t bias;
    uint32_t id;
    bool permanent;
    UnwindTables tables;
    /// Another file can come to lie at the same address. These tell, even if the loader was not called through us.
    uint32_t unload_count;
    uint32_t mark_offset;
    uint64_t mark[2];
    uint64_t checked_in_walk;

    [[nodiscard]] format::Frame frame_at(uintptr_t address) const noexcept {
        return format::Frame::of(id, address - bias);
    }
};

/// Gives a module its id in the profile, or 0 if it can't have one. Signal-safe.
using NameModule = uint32_t (*)(const Image& image) noexcept;
inline constinit NameModule name_module = nullptr;

/// The modules that one thread has met. Zeroed memory is an empty one. Signal-safe.
class ModuleCache {
public:
    /// Reading a module's content takes a system call, and also notices an unloading that passed no wrapper.
    enum class Check : uint8_t { by_loader, by_content };

    /// From here on, each module that can be unloaded is checked again before it is believed.
    void begin_walk(Check check) noexcept {
        ++walk_;
        check_ = check;
    }
    /// Null unless the cache has it. This needs little stack.
    const Module* find_known(uintptr_t address) noexcept;
    /// Null if no module holds `address`. This needs a stack of ours, with all signals blocked.
    const Module* find(uintptr_t address) noexcept;
    /// Takes the place of what it knows. It touches only as much memory as that needs.
    void copy_from(const ModuleCache& other) noexcept {
        walk_ = other.walk_;
        added_ = other.added_;
        std::copy_n(other.modules_, std::min(added_, kCapacity), modules_);
    }

private:
    static constexpr size_t kCapacity = 32;

    uint64_t walk_;
    Check check_;
    size_t added_;
    Module modules_[kCapacity];
};

}  // namespace strobo::collector

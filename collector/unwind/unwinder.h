#pragma once

#include <span>

#include "collector/system/architecture.h"
#include "collector/unwind/frame_list.h"
#include "collector/unwind/modules.h"

namespace strobo::collector {

/// Once, at the start. Without `stacks`, a walk stops at its first frame.
void prepare_unwinding(bool stacks) noexcept;
bool stacks_are_walked() noexcept;

/// The first thread's stack, and any other thread's, called on that thread with the size it was created with.
AddressRange main_thread_stack() noexcept;
AddressRange created_thread_stack(size_t size) noexcept;

struct ReturnPlaces {
    size_t count;
    bool are_all;  ///< They lead to the start of the thread.
};

/// Walks one thread's stacks. Zeroed memory is a valid object. Signal-safe, and it trusts no address.
class Unwinder {
public:
    void set_stack(AddressRange stack) noexcept { stack_ = stack; }
    [[nodiscard]] AddressRange stack() const noexcept { return stack_; }

    /// Stores the frames innermost first. If they don't fit, it keeps both ends around `kElidedFrames`.
    /// This needs a stack of ours, with all signals blocked.
    Walk walk(const Registers& registers, std::span<format::Frame> room, uintptr_t* stack_pointers = nullptr) noexcept;
    /// As `walk`, on any stack, but gives up at a module or an address that it has not met.
    Walk walk_if_known(const Registers& registers, std::span<format::Frame> frames) noexcept;
    /// Follows a `walk`, and stores where on the thread's stack it found each return address. It stops at the first
    /// frame that has no unwind information, or whose caller is found in another way.
    ReturnPlaces find_return_places(const Registers& registers, std::span<const uintptr_t*> places) noexcept;

    /// Called as `walk` is. `kNoFrame` if `maybe_unloaded` and the address might since have been reused.
    format::Frame frame_at(uintptr_t address, bool maybe_unloaded = false) noexcept;
    /// On any stack. `kNoFrame` unless it has met the module.
    format::Frame frame_if_known(uintptr_t address) noexcept;
    void learn_from(const Unwinder& other) noexcept { modules_.copy_from(other.modules_); }

private:
    AddressRange stack_;
    ModuleCache modules_;
};

/// Set once a walk has met code outside every module.
inline constinit std::atomic<bool> met_generated_code{false};

}  // namespace strobo::collector

#pragma once

#include <atomic>

#include "runtime/safe/amount_hooks/amount_hooks.h"

namespace strobo::memory {

/// Null until this library has started. What is allocated before that has no stack.
inline constinit std::atomic<const AmountHooks*> collector_hooks{nullptr};
/// Set in a process that turns out not to be profiled.
inline constinit std::atomic<bool> is_switched_off{false};

/// Says once that something could not be followed for lack of room. Signal-safe.
inline void note_lack_of_room() noexcept {
    static constinit std::atomic<bool> is_noted{false};
    const AmountHooks* hooks = collector_hooks;
    if (hooks != nullptr && !is_noted.exchange(true))
        hooks->add_note("--memory had no room to follow some blocks or mappings, so the bytes held are too low.");
}

}  // namespace strobo::memory

#pragma once
// Where a wrapped call would have gone without us.

#include <atomic>

#include "collector/messages/library.h"

namespace strobo::messages {

/// Never changed once it is in use, and never freed.
struct Route {
    /// The callers that it is for. Libraries that were opened locally can each have an MPI of their own.
    Word first_caller, last_caller;
    Call::Function next;       ///< A tool's wrapper, or the library's function.
    Word function;             ///< The library's function, which names the call in the profile.
    Library* library;          ///< Null unless it is recognised.
    const AmountHooks* hooks;  ///< Null in a process that is not profiled.
    const Route* older;

    /// For a cast to a type with fewer arguments.
    [[nodiscard]] void* untyped_next() const noexcept { return reinterpret_cast<void*>(next); }
};

/// One name that we export.
struct Export {
    const Signature& signature;
    const char* name;
    const char* profiling_name;
    std::atomic<const Route*> routes = nullptr;

    /// Null if no library defines the name. The first call from each module takes the loader's lock.
    const Route* route_from(const void* caller) noexcept {
        const auto address = reinterpret_cast<Word>(caller);
        for (const Route* route = routes.load(std::memory_order_acquire); route != nullptr; route = route->older) {
            if (address >= route->first_caller && address <= route->last_caller) return route;
        }
        return add_route(address);
    }

private:
    const Route* add_route(Word caller) noexcept;
};

}  // namespace strobo::messages

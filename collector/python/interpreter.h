#pragma once
// The CPython of this process, if it has one that can be read. All of it is signal-safe.

#include "collector/python/layout.h"
#include "collector/unwind/exported_symbols.h"

namespace strobo::collector::python {

struct Interpreter {
    Layout layout;
    uint32_t module;
    uintptr_t bias;
    bool is_permanent;
    /// Offsets in the module, as frames have them.
    AddressRange evaluator;
    /// The calling thread's state, or 0. It takes no lock, but the module must still be loaded.
    uintptr_t (*thread_state)();
    uintptr_t (*newest_interpreter)(), (*main_interpreter)();

    /// Up to 3.11, `thread_state` doesn't follow a thread into a subinterpreter.
    [[nodiscard]] bool may_hide_frames() const noexcept {
        return layout.minor_version <= 11 && newest_interpreter() != main_interpreter();
    }
};

/// Null until a walk has met one.
inline constinit std::atomic<const Interpreter*> interpreter{nullptr};

/// For each module as it is first met, and for one that `was_loaded_anew`. It needs a stack of ours.
void look_for_interpreter(const ExportedSymbols& symbols, const LoadedObject& object, uint32_t module) noexcept;
/// Whether it is the interpreter's module, at another address than before.
bool was_loaded_anew(const LoadedObject& object, uint32_t module) noexcept;

}  // namespace strobo::collector::python

#pragma once

#include "collector/system/architecture.h"
#include "collector/unwind/symbolic.h"
#include "collector/unwind/x86_instruction.h"

namespace strobo::collector {

/// Executes x86-64 instructions on symbols, as far as they move registers to and from the stack. Zeroed memory is a
/// valid object. Signal-safe.
class SymbolicMachine {
public:
    /// Putting back an earlier state of the same run also takes back the stores since.
    struct State {
        Symbolic registers[kRegisterCount];
        size_t load_count, store_count;
    };

    /// `real` only tells which registers point at the same memory.
    void start(const Registers& real, int extra_register) noexcept;
    /// All but its transfer of control. False if there is no room to remember what it did.
    [[nodiscard]] bool execute(const X86Instruction& instruction) noexcept;
    /// Executes a `ret` that pops `popped` more bytes.
    SymbolicCaller leave(int32_t popped) noexcept;

    [[nodiscard]] Symbolic sp() const noexcept { return get(kSpRegister); }

    State state;

private:
    static constexpr size_t kMaxLoads = 1024, kMaxStores = 512;
    struct Store {
        Symbolic place, value;
    };

    [[nodiscard]] Symbolic get(int number) const noexcept { return number < 0 ? Symbolic{} : state.registers[number]; }
    void set(int number, Symbolic value) noexcept;
    Symbolic new_origin(Symbolic place) noexcept;
    [[nodiscard]] Symbolic comparable(Symbolic place) const noexcept;
    Symbolic read(Symbolic place) noexcept;
    bool write(Symbolic place, Symbolic value) noexcept;
    bool push_word(Symbolic value) noexcept;
    Symbolic pop_word() noexcept;

    Registers real_;
    int extra_register_;
    Symbolic loads_[kMaxLoads];
    Store stores_[kMaxStores];
};

}  // namespace strobo::collector

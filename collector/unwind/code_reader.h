#pragma once
// Reads the program's machine code through the kernel, so it can't fault. All of it is signal-safe.

#include <optional>

#include "collector/system/memory.h"
#include "collector/unwind/x86_instruction.h"

namespace strobo::collector {

/// Keeps a window of x86-64 code. Zeroed memory is a valid object.
class CodeReader {
public:
    void forget() noexcept { held_ = {}; }
    /// An invalid one where nothing can be read.
    X86Instruction at(uintptr_t address) noexcept;

private:
    void fill(uintptr_t address) noexcept;

    AddressRange held_;
    bool ends_at_hole_;
    uint8_t bytes_[1024];
};

/// Where a call or jump that ends at `next` leads; 0 if that depends on a register.
uintptr_t target_of(const X86Instruction& instruction, uintptr_t next) noexcept;

struct CallSite {
    bool is_direct;
    uintptr_t target;  ///< 0 if it isn't known.
};

/// The call that ends just before `address`. Code can't be read backwards for certain, so only "none" is proof.
std::optional<CallSite> call_before(uintptr_t address) noexcept;

}  // namespace strobo::collector

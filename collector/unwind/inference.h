#pragma once
// Rules for x86-64 code that has no unwind information. All of it is signal-safe, and checks every read.

#include "collector/system/architecture.h"
#include "collector/unwind/rule.h"

namespace strobo::collector {

struct CodeToLeave {
    Registers registers;
    bool follows_call;  ///< The frame is due to be returned to at `registers.pc`, and was not interrupted there.
    int extra_register;
    AddressRange extent;  ///< Jumps that leave it are not followed. All of memory, for generated code.
    int max_instructions;
};

/// Follows the code ahead to a `ret`, and notes where that will find its address. This needs no symbols, and never
/// looks at what is on the stack, so old return addresses can't mislead it. For one thread at a time.
Rule infer_rule(const CodeToLeave& code) noexcept;

}  // namespace strobo::collector

#pragma once

namespace strobo::memory {

/// Hides this library's symbols whose names start with `prefix` from all later look-ups. What is bound to them already
/// stays so. It does nothing where the symbol table can't be made writable.
void withdraw_exports(const char* prefix) noexcept;

}  // namespace strobo::memory

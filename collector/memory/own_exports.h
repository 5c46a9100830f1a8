#pragma once

#include <initializer_list>
#include <string_view>

namespace strobo::memory {

/// Hides this library's symbols whose names start with `prefix` from all later look-ups. What is bound to them already
/// stays so. It does nothing where the symbol table can't be made writable.
void withdraw_exports(const char* prefix, std::initializer_list<std::string_view> except = {}) noexcept;

}  // namespace strobo::memory

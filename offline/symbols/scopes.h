#pragma once
// Names for the scopes around a function, where no mangled name tells them.

#include <string>

#include "offline/symbols/dwarf_file.h"

namespace strobo::symbols {

/// Of a namespace, a module or a type. `holder` is the entry that it lies in, blocks apart.
std::string name_of_scope(Dwarf_Die scope, Dwarf_Die holder);

}  // namespace strobo::symbols

#pragma once

#include "offline/profile/profile.h"

namespace strobo::call_tree {

/// Many applications are a small program and one large library, as lmp and liblammps.so are. Where that library is
/// installed among the system's, its path doesn't show whose it is, but the finished call tree does. This makes such a
/// library, and its functions, the user's own.
void adopt_application_libraries(profile::Profile& profile);

}  // namespace strobo::call_tree

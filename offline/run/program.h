#pragma once

#include <string>

namespace strobo::run {

/// The file that a shell would run for `name`. Throws Refusal if there is none.
std::string find_program(const std::string& name);

/// Throws Refusal unless the loader will preload a library into the program or, for a script, into its interpreter.
void check_preloadable(const std::string& path);

}  // namespace strobo::run

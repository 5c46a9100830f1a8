#pragma once

#include <string_view>

namespace strobo::symbols {

/// Whether the function is of Rust's standard library, which is compiled into each program. `source` is empty if the
/// function's file is not known.
bool is_of_rust_runtime(std::string_view function, std::string_view source);

}  // namespace strobo::symbols

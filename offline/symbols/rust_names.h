#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace strobo::symbols {

/// "<heat::Grid as core::ops::Add>::add", without the hashes that change from one build to the next. Nothing if the
/// symbol is not Rust's, or is malformed.
std::optional<std::string> rust_name(std::string_view symbol);

}  // namespace strobo::symbols

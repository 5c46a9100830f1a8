#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace strobo::symbols {

/// Demangles what follows "_R" in a symbol of Rust's v0 scheme, which the rustc book specifies. Nothing if it is
/// malformed. Generic arguments follow a name directly, as they do in debug information: "drop_in_place<u8>".
std::optional<std::string> rust_v0_name(std::string_view mangled);

}  // namespace strobo::symbols

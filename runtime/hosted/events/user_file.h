#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace strobo::events {

/// The start of a file that the user named, up to `most_bytes`. Throws EventError, in which `what` names the file.
std::string read_user_file(const std::string& path, const std::string& what, size_t most_bytes);

/// Without byte-order marks, and with plain spaces for the no-break ones that come with text from a web page.
std::string plain_text(std::string_view text);

}  // namespace strobo::events

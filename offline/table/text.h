#pragma once
// Names come from the profiled program, and may hold any bytes.

#include <string>
#include <string_view>
#include <vector>

namespace strobo::table {

/// Valid UTF-8 on one line that a terminal only displays: control characters, direction overrides and invalid bytes
/// become \n, \t or \xNN.
std::string printable(std::string_view text);

/// "std::vector<int, std::allocator<int> >::at" becomes "std::vector<…>::at".
std::string without_template_arguments(std::string_view name);

// These take printable text.

/// In terminal cells.
size_t display_width(std::string_view text);
/// At most `width` cells, ending in an ellipsis if anything was cut.
std::string cut_end(std::string_view text, size_t width);
/// At most `width` cells, starting with an ellipsis if anything was cut.
std::string cut_front(std::string_view text, size_t width);
enum class LongWords : bool { broken, kept };
/// Lines of at most `width` cells, broken at spaces where there are any. A width of 0 is no limit.
std::vector<std::string> wrapped(std::string_view text, size_t width, LongWords long_words = LongWords::broken);

}  // namespace strobo::table

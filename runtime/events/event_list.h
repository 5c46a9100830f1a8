#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strobo::events {

struct Request {
    std::string label;  ///< The column's name. It differs from `name` for a `label event umask` line.
    std::string name;   ///< Of an event or a set.
    std::string place;  ///< "line 3 of the event file 'f'"; empty outside a file.
    bool operator==(const Request& other) const { return label == other.label && name == other.name; }
};

/// Takes apart what `-e` was given, and reads the files that it names with '@'. A repeat counts once.
/// Throws EventError.
std::vector<Request> parse_event_list(std::string_view list);

/// The same for the text of such a file. `origin` names it in errors.
std::vector<Request> parse_event_file(std::string_view text, const std::string& origin);

}  // namespace strobo::events

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strobo::events {

struct Request {
    std::string label;            ///< The column's name. It differs from `name` for a `label event umask` line.
    std::string name;             ///< Of an event or a set.
    std::string place;            ///< "line 3 of the event file 'f'"; empty outside a file.
    size_t group = 0;             ///< The same number, from 1, for all names in one pair of braces.
    std::string group_modifiers;  ///< The "u" of `{a,b}:u`.

    bool operator==(const Request& other) const {
        return label == other.label && name == other.name && group_modifiers == other.group_modifiers;
    }
};

/// Takes apart what `-e` was given, and reads the files that it names with '@'. A repeat counts once.
/// Throws EventError, also for `none` beside another name.
std::vector<Request> parse_event_list(std::string_view list);

/// The same for the text of such a file. `origin` names it in errors.
std::vector<Request> parse_event_file(std::string_view text, const std::string& origin);

}  // namespace strobo::events

#pragma once
// What can be measured on this machine, as the text or JSON that `strobo events` and `strobo info` print.

#include <string>

#include "offline/table/formats.h"

namespace strobo::inventory {

struct EventQuery {
    /// A shell pattern for the whole name, or else part of a name or description, in any letter case.
    std::string pattern;
    bool only_available = false;
};

/// Opens each matching event for a moment. Throws if the pattern matches no name.
std::string events_text(const EventQuery& query, const table::Style& style);
std::string events_json(const EventQuery& query);

std::string info_text();
std::string info_json();

/// libstrobo's error codes.
table::Table error_table();

}  // namespace strobo::inventory

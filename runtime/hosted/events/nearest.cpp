#include "runtime/hosted/events/nearest.h"

#include <algorithm>
#include <numeric>

#include "runtime/hosted/machine/text.h"

namespace strobo::events {
namespace {

/// Counts insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(const std::string& from, const std::string& to) {
    std::vector<size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<size_t> above = row;
    std::vector<size_t> two_above = row;
    for (size_t i = 1; i <= from.size(); ++i) {
        two_above.swap(above);
        above.swap(row);
        row[0] = i;
        for (size_t j = 1; j <= to.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                row[j] = std::min(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::optional<std::string> nearest_name(const std::string& typed, const std::vector<Listing>& listings) {
    const std::string wanted = machine::lower_case(typed);
    size_t best = std::max<size_t>(2, wanted.size() / 3) + 1;
    std::optional<std::string> nearest;
    for (const Listing& listing : listings) {
        const std::string name = machine::lower_case(listing.name);
        const bool lacks_prefix = name == "papi_" + wanted || name.ends_with("/" + wanted + "/");
        if (!lacks_prefix && std::max(name.size(), wanted.size()) - std::min(name.size(), wanted.size()) >= best)
            continue;
        const size_t distance = lacks_prefix ? 1 : edit_distance(wanted, name);
        if (distance >= best) continue;
        best = distance;
        nearest = listing.name;
    }
    return nearest;
}

}  // namespace strobo::events

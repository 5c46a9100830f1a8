#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>

#include "offline/stat/rows.h"

namespace strobo::stat {

/// What `strobo stat` and `strobo clocks` say beside their figures: the sources, and why events are missing.
class Remarks {
public:
    explicit Remarks(const Session& session) : session_(session) {}

    /// Call it with all figures that are shown, so that an impossible count among them is named.
    void note(const Figures& figures);

    /// Why the event is missing; empty if no cause is known.
    [[nodiscard]] std::string problem(size_t event) const;
    /// A line that names the sources, and then which events are not counted and why.
    [[nodiscard]] std::string text() const;
    /// Adds the same to a document, as "sources" and "missing".
    void add_to(nlohmann::ordered_json& document) const;

private:
    const Session& session_;
    std::set<size_t> impossible_events_;
};

}  // namespace strobo::stat

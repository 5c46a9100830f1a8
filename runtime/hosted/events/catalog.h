#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/hosted/events/event.h"
#include "runtime/hosted/events/event_list.h"
#include "runtime/safe/perf/access.h"

namespace strobo::events {

/// Every name that `-e` takes. It opens no event: see `refusal_of`. libpfm4 is not thread-safe, so neither is this.
class Catalog {
public:
    explicit Catalog(std::filesystem::path sysfs = perf::sysfs_root());

    /// One event, in any letter case. `pmu/terms/` also finds the boxes `pmu_N` and `uncore_pmu_N`, as perf does.
    /// Throws EventError: for a misspelt name, with the nearest match.
    [[nodiscard]] Event resolve(std::string_view name) const;
    /// Missing where `resolve` would throw.
    [[nodiscard]] std::optional<Event> find(std::string_view name) const;
    /// The events of a list, at most 32, with its sets expanded. Throws EventError.
    [[nodiscard]] std::vector<Event> resolve_all(const std::vector<Request>& requests) const;

    [[nodiscard]] std::vector<Listing> list() const;

private:
    [[nodiscard]] std::optional<Event> lookup(const std::string& name) const;
    [[nodiscard]] std::optional<Event> preset(const std::string& name) const;
    [[nodiscard]] std::optional<Event> flop_event(const std::string& name) const;
    [[nodiscard]] std::optional<Event> native(const std::string& name) const;
    [[nodiscard]] std::optional<Event> with_modifiers(std::string_view name) const;
    [[nodiscard]] Term term_of(const perf::Encoding& encoding) const;

    std::filesystem::path sysfs_;
    perf::CorePmus cores_;
};

}  // namespace strobo::events

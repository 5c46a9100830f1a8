#pragma once
// The PMUs that the kernel describes in SYSFS/bus/event_source/devices.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/hosted/events/event.h"

namespace strobo::events {

/// The event `pmu/terms/`, both in lower case. Missing if there is no such PMU, or `terms` is one word that it doesn't
/// know. Throws EventError for terms that make no sense.
std::optional<Event> sysfs_event(const std::filesystem::path& sysfs, const std::string& pmu, std::string_view terms);

/// A core PMU's event by its bare name.
std::optional<Event> sysfs_core_event(const std::filesystem::path& sysfs, const std::string& name);

/// Completes an encoding that has a PMU's dynamic type with what sysfs says of that PMU.
Part sysfs_part(const std::filesystem::path& sysfs, const perf::Encoding& encoding);

/// The boxes of one kind are listed once, without their numbers.
std::vector<Listing> list_sysfs_events(const std::filesystem::path& sysfs);

}  // namespace strobo::events

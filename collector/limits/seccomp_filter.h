#pragma once

#include <linux/filter.h>

#include <span>

namespace strobo::collector {

/// Whether the collector can go on under a seccomp filter: none of its system calls could be fatal or trapped, whatever
/// their arguments, and none that it can't do without is always refused. Signal-safe; it needs a stack of ours.
bool filter_spares_collector(std::span<const sock_filter> filter) noexcept;

}  // namespace strobo::collector

#pragma once

namespace strobo::run {

/// A seccomp filter that we were started under may kill for a call of the collector's, as systemd's "@system-service"
/// does for perf_event_open. This finds those that have a stand-in, and tells the collector to use that.
/// Throws Refusal if sampling can't do without one.
void avoid_fatal_calls();

}  // namespace strobo::run

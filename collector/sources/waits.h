#pragma once
// The source that places time off the CPU. Wrappers use it through sampling/wait_scope.h. Signal-safe.

#include "collector/sampling/recorder.h"

namespace strobo::collector {

/// Charges `asleep`, which ends at the recorder's time, to the wait's stack.
void record_wait(Recorder& recorder, const OpenWait& wait, Nanoseconds asleep) noexcept;

}  // namespace strobo::collector

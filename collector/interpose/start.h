#pragma once

namespace strobo::collector {

/// Starts the collector and the libraries beside it, unless that is done, libc is not ready, or this is not the main
/// thread.
void start_if_due() noexcept;

}  // namespace strobo::collector

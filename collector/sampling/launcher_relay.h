#pragma once

namespace strobo::collector {

/// A launcher gives its ranks only the variables that its command line lets through, and `strobo run` rewrites that
/// line. If this process is a launcher that a script has started, this replaces it with `strobo forward`, which does
/// the same and then starts the launcher again. Otherwise, or if that fails, it returns. For the start of a process.
void relay_launcher_through_strobo() noexcept;

}  // namespace strobo::collector

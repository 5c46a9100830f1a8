#pragma once
// A run that was stopped before its work was done is no faster for that. docs/tasks/diff.md has the rules.

#include "offline/analysis/selection.h"

namespace strobo::diff {

/// That of the run's first process, or 0 where it is not known.
int exit_status_of(const profile::Profile& profile);

/// False if the selection's time ends before the run did.
bool ended_early(const analysis::Selection& selection);

}  // namespace strobo::diff

#pragma once
// Profiles whose every figure is known.

#include <string>
#include <vector>

#include "offline/export/exports.h"
#include "tests/support/sandbox.h"

namespace strobo::test {

/// Two seconds on each of `ranks` ranks. In the first, every rank is in main > solve > kernel (inlined), on line 3.
/// In the second, each spends 0.1 s in descend, which recurses, 0.1 s in helper under a cut stack, and 0.8 s in
/// MPI_Wait, except that the last rank spends that time on solve's line 9. Line 4 of kernel takes 1,000 page faults a
/// rank. With more than two ranks, 300 small functions add noise to every slice of time.
profile::Profile solver_job(uint32_t ranks);

/// Two ranks with metrics and an activity that no code of strobo knows. On each, main calls:
///
///     function   for                              "copied", bytes   "stalled", seconds
///     step       1.0 s, interpreted, in "phase"   3 MiB * copies
///     load       0.6 s, asleep, activity "tape"                     0.25
///     MPI_Send   0.4 s                            1 MiB
///
/// "held" is in bytes and combines by peak. A second thread of rank 1 has that rank's share of load.
///
///     MiB      at 0.1 s           at 1.5 s
///     rank 0   step 4, load 1     step 1, load 6
///     rank 1   step 8, load 2     step 1, load 3
profile::Profile unheard_of_job(double copies = 1);

/// Text that has broken one format or another.
const std::vector<std::string>& hostile_names();
/// One second in a function of each hostile name, called by main. Every other text is hostile too.
profile::Profile hostile_job();

/// Writes the profile into the sandbox as "profile.FORMAT", or under `name`.
void save(const Sandbox& sandbox, profile::Profile profile, std::string_view format,
          const analysis::Filters& filters = {}, const std::string& name = "");

}  // namespace strobo::test

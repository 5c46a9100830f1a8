#pragma once
// Notes on why much of a table has no names. Each is empty where it would be about little of the time.

#include "offline/analysis/summary.h"

namespace strobo::analysis {

/// The share of the CPU time that no sample saw, or 0 if it is too little to put the rows in doubt.
double notable_unattributed_share(const Selection& selection, const Summary& summary);
std::string note_of_unattributed_time(const Selection& selection, const Summary& summary);

/// Where the user's program or libraries are stripped.
std::string note_of_missing_symbols(const Selection& selection);

}  // namespace strobo::analysis

#pragma once
// Joins a thread's slices before its frames are named, which spares most of the work of reading a long run.

#include "offline/read/reduce/time_grain.h"
#include "offline/records/records.h"

namespace strobo::read {

/// What was recorded in one slice, in seconds.
struct RecordedTime {
    double on_cpu = 0, off_cpu = 0;
};

/// Whether any of them would count differently if it were added to those of other slices. A count that is not positive,
/// as a multiplexed counter's estimate can be, is dropped slice by slice.
bool depend_on_their_slices(const std::vector<records::Entry>& entries);

/// Adds up the entries whose slices `grain` would join once they are slices of the run. The thread's times count from
/// the start of its process, which is `offset` seconds into the run.
/// Returns the time in each former slice, which finishing needs to find the gaps, unless nothing is lost without it.
std::vector<RecordedTime> join_slices_early(std::vector<records::Entry>& entries, const TimeGrain& grain,
                                            const profile::Thread& thread, double offset);

}  // namespace strobo::read

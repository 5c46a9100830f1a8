#pragma once
// Where the threads of a process that has no end last were.

#include <functional>
#include <span>

#include "offline/call_tree/call_tree.h"
#include "offline/records/recording.h"

namespace strobo::read {

/// In nanoseconds since the process's start.
double last_sign_of_life(const records::Recording& recording);

/// Gives each open wait its time so far as entries: until now if the process is running and all of its threads wait,
/// and otherwise until the process's `last_sign` of life. Times are nanoseconds since its start.
void add_time_of_open_waits(records::Recording& recording, double last_sign);

/// For a thread that is in no timed call. `place_of` names an entry, and `is_passing` tells one in MPI that can't be
/// waiting. Missing if it has no samples.
std::optional<profile::LastPlace> last_sampled_place(
    const profile::Profile& profile, const records::RecordedThread& thread,
    const std::function<call_tree::CallTree::Place(const records::Entry&)>& place_of,
    const std::function<bool(const records::Entry&)>& is_passing);

/// Of a process that is running on this host, and has long shown no sign of life. Empty for any other.
std::string note_of_silence(const records::Recording& recording, double last_sign);

}  // namespace strobo::read

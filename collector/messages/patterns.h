#pragma once
// The messages that a call's arguments describe. docs/tasks/messages.md defines them for each collective call.

#include "collector/messages/library.h"
#include "collector/messages/traffic.h"

namespace strobo::messages {

/// Adds all that the call moves if it succeeds, except a point-to-point receive, whose size only its status tells.
/// It reads no argument that MPI ignores on this rank, and puts up with null handles and arrays.
void describe(const Library& mpi, const Call& call, Traffic& traffic) noexcept;

}  // namespace strobo::messages

#pragma once
// Follows requests from the call that makes them to those that start, complete and free them. A receive's bytes count
// under the call that completes it, and all else of a persistent request under the call that starts it.

#include "collector/messages/library.h"
#include "collector/messages/traffic.h"

namespace strobo::messages {

/// Adds the message that a completed receive's status describes, if one came.
void add_arrival(const Library& mpi, const void* status, Traffic& traffic) noexcept;

/// For a call that has made a request. A persistent one takes `traffic` with it, and leaves that empty.
void remember_request(const Library& mpi, const Call& call, bool receives, Traffic& traffic) noexcept;

/// Each of these passes the call on, and returns its result.
int start_requests(const Library& mpi, const Call& call, Traffic& traffic);
int complete_requests(const Library& mpi, const Call& call, Traffic& traffic);
int free_request(const Library& mpi, const Call& call, Traffic& traffic);

}  // namespace strobo::messages

#pragma once
// What the ranks of strobo-merge tell each other.

#include "offline/read/part.h"

namespace strobo::merge {

void send(read::Part part, int to);
read::Part receive_part(int from);

/// Rank 0's list becomes every rank's.
void broadcast(read::RunFiles& files);

}  // namespace strobo::merge

#pragma once
// What the ranks of strobo-merge tell each other.

#include "offline/pack/share.h"

namespace strobo::merge {

void send(std::string bytes, int to);
std::string receive_bytes(int from);

void send(read::Part part, int to);
read::Part receive_part(int from);

void send(pack::Orders orders, int to);
pack::Orders receive_orders(int from);

/// Rank 0's list becomes every rank's.
void broadcast(read::RunFiles& files);

}  // namespace strobo::merge

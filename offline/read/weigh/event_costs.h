#pragma once

#include <vector>

#include "offline/profile/profile.h"
#include "offline/records/records.h"

namespace strobo::read {

/// What was recorded of one event on one thread. The costs are compacted, and have the event's metric.
struct EventEvidence {
    records::EventTotal total;
    bool total_is_final = true;  ///< Or else it is older than the thread's last samples.
    std::vector<profile::Cost> deltas;
    std::vector<profile::Cost> overflows;  ///< Those with an address.
    double unplaced_overflows = 0;
};

struct EventCosts {
    double total = 0;
    std::vector<profile::Cost> placed;
    double unplaced = 0;  ///< The rest of the total.
    bool by_deltas = false;
};

/// False if the total is negative, or if it or the deltas are far more than a thread can count in that CPU time.
bool is_possible(const EventEvidence& evidence, double cpu_seconds);

/// Shares out the exact total by the overflows where the counter has them, and by the deltas where it doesn't.
EventCosts share_out(EventEvidence evidence);

}  // namespace strobo::read

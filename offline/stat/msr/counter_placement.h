#pragma once
// Which general counter each event goes on. On any other than those that the vendor allows, an event counts wrongly
// and nothing tells.

#include <cstdint>
#include <span>
#include <vector>

#include "offline/stat/msr/processor.h"

namespace strobo::msr {

/// Where an event may go.
struct CounterNeed {
    uint32_t allowed = 0;  ///< A bit for each general counter.
    /// It can add more than 15 in a cycle, so AMD's Merge event must lend it the next counter too.
    bool merged = false;
};

/// `code` is in a selector's layout.
CounterNeed counter_need(const Processor& processor, uint64_t code);

/// A counter for each event, from the first `available`. Empty if they can't all have one.
std::vector<unsigned> place_on_counters(std::span<const CounterNeed> needs, unsigned available);

}  // namespace strobo::msr

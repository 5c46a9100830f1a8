#pragma once

#include "offline/profile/profile.h"
#include "offline/records/recording.h"

namespace strobo::read {

/// What the collector noted of how the kernel's tick treated the thread.
profile::TickFacts tick_facts_of(const records::RecordedThread& thread, const std::optional<records::Header>& header);

}  // namespace strobo::read

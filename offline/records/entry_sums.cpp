#include "offline/records/entry_sums.h"

namespace strobo::records {

void add_up(std::vector<Entry>& entries) {
    EntryIndex index;
    uint32_t kept = 0;
    for (const Entry& entry : entries) {
        if (!index.add_to_sum(entry, entries.data(), kept)) entries[kept++] = entry;
    }
    entries.resize(kept);
}

void RunningSums::expect_off_tick(Entry& entry) {
    if (entry.samples == 0 || entry.value <= 0) return;
    if (static_cast<format::Measure>(entry.measure) == format::Measure::audit) {
        audit_period_ = entry.value / entry.samples;
    } else {
        tick_time_ += entry.value;
        tick_samples_ += entry.samples;
    }
    // Until both periods are known this expects none, which can only make the audit more suspicious.
    if (audit_period_ > 0 && tick_time_ > 0)
        entry.expected_off_tick = entry.samples * tick_time_ / (tick_time_ + audit_period_ * tick_samples_);
}

}  // namespace strobo::records

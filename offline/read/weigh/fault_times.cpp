#include "offline/read/weigh/fault_times.h"

#include <set>

namespace strobo::read {

void mark_samples_beside_faults(records::Recording& recording, size_t column) {
    constexpr int kNearBits = 8;
    const auto place_of = [](const records::Entry& entry) {
        return std::pair(entry.slice, entry.frame.bits >> kNearBits);
    };
    for (auto& [serial, thread] : recording.threads) {
        std::set<std::pair<uint16_t, uint64_t>> faults;
        for (const records::Entry& entry : thread.entries) {
            if (entry.measure == static_cast<size_t>(format::Measure::overflow) + column)
                faults.insert(place_of(entry));
        }
        for (records::Entry& entry : thread.entries) {
            const bool is_sample = entry.measure == static_cast<uint8_t>(format::Measure::cpu) && entry.samples > 0;
            if (is_sample && !entry.label && faults.contains(place_of(entry))) entry.label = format::kBesideFaults;
        }
    }
}

}  // namespace strobo::read

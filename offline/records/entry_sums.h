#pragma once

#include "offline/records/id_index.h"
#include "offline/records/records.h"

namespace strobo::records {

/// Finds the sum that an entry belongs to: the one that differs from it only in amount.
class EntryIndex {
public:
    /// `sums` are the first `count` entries of a thread. False if none of them is this entry's, which the caller then
    /// stores after them.
    [[gnu::always_inline]] bool add_to_sum(const Entry& entry, Entry* sums, uint32_t count) {
        const uint64_t key = key_beside_stack(entry);
        const uint32_t id = index_.find_or_add(
            hash_of_pair(entry.frame.bits, std::rotl(key, 20) ^ entry.callers), count, [&](uint32_t known) {
                const Entry& sum = sums[known];
                return sum.frame == entry.frame && sum.callers == entry.callers && key_beside_stack(sum) == key &&
                       sum.samples <= UINT32_MAX - entry.samples;
            });
        if (id == count) return false;
        sums[id].samples += entry.samples;
        sums[id].value += entry.value;
        sums[id].squares += entry.squares;
        sums[id].expected_off_tick += entry.expected_off_tick;
        return true;
    }

private:
    /// Entries without samples, and those that are not positive, mean something else than the rest, and so stay apart.
    static uint64_t key_beside_stack(const Entry& entry) {
        return uint64_t{entry.label.bits} << 44 | uint64_t{entry.slice} << 28 | uint64_t{entry.region} << 12 |
               uint64_t{entry.measure} << 4 | static_cast<uint64_t>(entry.openmp) << 2 | (entry.samples > 0 ? 2 : 0) |
               (entry.value > 0 ? 1 : 0);
    }

    IdIndex index_;
};

/// Adds up a thread's entries that differ only in amount. Each sum takes the place of its first part.
void add_up(std::vector<Entry>& entries);

/// Adds up a thread's entries over all time as they are decoded, so that a long run takes no more room than a short
/// one.
class RunningSums {
public:
    /// Entries come in the order of their times, but all with slice 0.
    [[gnu::always_inline]] void add(Entry& entry, std::vector<Entry>& sums) {
        const auto measure = static_cast<format::Measure>(entry.measure);
        if (measure == format::Measure::audited || measure == format::Measure::audit) expect_off_tick(entry);
        if (!index_.add_to_sum(entry, sums.data(), sums.size())) sums.push_back(entry);
    }

    /// For when the sums have been rearranged.
    void forget_sums() { index_ = {}; }

private:
    void expect_off_tick(Entry& entry);

    EntryIndex index_;
    double tick_time_ = 0, tick_samples_ = 0;
    double audit_period_ = 0;  ///< The latest.
};

}  // namespace strobo::records

#include "offline/read/reduce/early_join.h"

#include <utility>

#include "offline/read/slices.h"
#include "offline/records/entry_sums.h"

namespace strobo::read {

bool depend_on_their_slices(const std::vector<records::Entry>& entries) {
    return std::ranges::any_of(entries, [](const records::Entry& entry) {
        return entry.measure >= static_cast<uint8_t>(format::Measure::overflow) && !format::is_amount(entry.measure) &&
               (entry.value < 0 || (entry.value == 0 && entry.samples > 0));
    });
}

std::vector<RecordedTime> join_slices_early(std::vector<records::Entry>& entries, const TimeGrain& grain,
                                            const profile::Thread& thread, double offset) {
    constexpr size_t kWorthATable = 64;
    if (grain.keeps_all() || (!grain.keeps_none() && entries.size() < kWorthATable) || depend_on_their_slices(entries))
        return {};
    if (grain.keeps_none()) {
        for (records::Entry& entry : entries) {
            if (!format::is_level(entry.measure)) entry.slice = 0;
        }
        records::add_up(entries);
        return {};
    }

    const size_t slices = std::ranges::max(entries, {}, &records::Entry::slice).slice + size_t{1};
    std::vector<uint16_t> first_alike(slices);
    uint16_t previous = grain.slice_for(slice_in_run(0, offset, offset + thread.end));
    for (size_t number = 1; number < slices; ++number) {
        const auto slice = static_cast<uint16_t>(number);
        const uint16_t joined = grain.slice_for(slice_in_run(slice, offset, offset + thread.end));
        first_alike[slice] = std::exchange(previous, joined) == joined ? first_alike[slice - 1] : slice;
    }
    std::vector<RecordedTime> times(slices);
    for (records::Entry& entry : entries) {
        const auto measure = static_cast<format::Measure>(entry.measure);
        const double seconds = std::max(entry.value, 0.0) * kNanosecond;
        if (measure == format::Measure::cpu) times[entry.slice].on_cpu += seconds;
        if (format::is_off_cpu(measure)) times[entry.slice].off_cpu += seconds;
        if (!format::is_level(entry.measure)) entry.slice = first_alike[entry.slice];
    }
    records::add_up(entries);
    return times;
}

}  // namespace strobo::read

#include "offline/read/name/memory.h"

#include <sys/utsname.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "offline/read/slices.h"

namespace strobo::read {
namespace {

using format::Amount;

/// A sampled block of weight w has a variance of at most w times the interval.
void turn_label_into_variance(records::Entry& entry) {
    const format::Label label = std::exchange(entry.label, {});
    entry.samples = 0;
    if (label.kind() != format::LabelKind::sampled || entry.value <= 0) return;
    const double interval = std::ldexp(1, static_cast<int>(std::min(label.number(), 40U)));
    entry.samples = static_cast<uint32_t>(std::clamp(std::ceil(entry.value / interval), 1.0, 1e9));
    entry.squares = entry.value * interval;
}

}  // namespace

void settle_memory(records::Recording& recording) {
    std::map<std::tuple<uint32_t, uint64_t, uint16_t>, records::Entry> held;
    uint16_t last_change = 0;
    for (auto& [serial, thread] : recording.threads) {
        bool has_held = false;
        for (records::Entry& entry : thread.entries) {
            if (!format::is_amount(entry.measure)) continue;
            const Amount amount = format::amount_of(entry.measure);
            if (amount == Amount::allocated_bytes) turn_label_into_variance(entry);
            if (format::is_measured_once_recorded(amount)) recording.amounts.measured |= format::bit_of(amount);
            if (amount != Amount::held_bytes) continue;
            const auto [sum, is_new] = held.try_emplace({entry.callers, entry.frame.bits, entry.label.bits}, entry);
            if (!is_new) sum->second.value += entry.value;
            last_change = std::max(last_change, entry.slice);
            has_held = true;
        }
        if (!has_held) continue;
        std::erase_if(thread.entries, [](const records::Entry& entry) {
            return entry.measure == static_cast<uint8_t>(format::measure_of(Amount::held_bytes));
        });
    }
    for (auto& [key, entry] : held) {
        if (entry.value == 0) continue;
        turn_label_into_variance(entry);
        entry.slice = last_change;
        // The region is that of the thread that recorded the change, which need not have allocated.
        entry.region = 0;
        recording.threads.begin()->second.entries.push_back(entry);
    }
}

bool is_known_to_be_gone(const records::Recording& recording, double last_sign) {
    if (recording.end || !recording.header) return false;
    if (utsname system{}; uname(&system) == 0 && recording.header->host == system.nodename)
        return !records::runs_on_this_host(*recording.header);
    // A process that runs elsewhere writes at least this often, and its clock and our file system's cache get some
    // slack.
    const auto now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    const double silence = static_cast<double>(now) - static_cast<double>(recording.header->start_time) - last_sign;
    return silence > 180 / kNanosecond + last_sign / 20;
}

}  // namespace strobo::read

#include "offline/read/weigh/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <unordered_map>

#include "offline/read/slices.h"
#include "runtime/safe/format/python.h"

namespace strobo::read {
namespace {

using format::Measure;
using records::Entry;

constexpr double kFalseAlarms = 0.002;
/// Threads with fewer samples off the tick can't tell much alone, and are also judged together.
constexpr double kEnoughAlone = 30;

bool measures(const Entry& entry, Measure measure) {
    return entry.measure == static_cast<uint8_t>(measure) && entry.samples > 0 && entry.value > 0;
}

/// The samples of both kinds at one place in the code.
struct Sightings {
    double all = 0, off_tick = 0;
    double expected_off_tick = 0;  ///< If the tick were fair.

    Sightings& operator+=(const Sightings& more) {
        all += more.all;
        off_tick += more.off_tick;
        expected_off_tick += more.expected_off_tick;
        return *this;
    }

    /// By Chernoff's bound, a fair tick gives this many off it with a chance of at most exp(-surprise). Only an excess
    /// counts: the tick also sees system time, which the others never do.
    [[nodiscard]] double surprise() const {
        if (off_tick <= expected_off_tick) return 0;
        const double on_tick = all - off_tick;
        return off_tick * std::log(off_tick / expected_off_tick) +
               (on_tick > 0 ? on_tick * std::log(on_tick / (all - expected_off_tick)) : 0);
    }
};

/// Compares the two kinds of sample over one or more threads of a process.
class Audit {
public:
    explicit Audit(const std::vector<records::Node>& nodes) : nodes_(nodes) {}

    void add(const std::vector<Entry>& entries, double tick_period) {
        // The audit grows sparser as a thread goes on.
        std::map<uint16_t, double> periods;
        for (const Entry& entry : entries) {
            if (measures(entry, Measure::audit)) periods[entry.slice] = entry.value / entry.samples;
        }
        if (periods.empty()) return;
        add_with(entries, [&](const Entry& entry) {
            const auto later = periods.lower_bound(entry.slice);
            const double period = (later != periods.end() ? later : std::prev(later))->second;
            return entry.samples * tick_period / (tick_period + period);
        });
    }

    template <typename ExpectedOffTick>
    void add_with(const std::vector<Entry>& entries, ExpectedOffTick expected_off_tick) {
        for (const Entry& entry : entries) {
            const bool is_off_tick = measures(entry, Measure::audit);
            if (!is_off_tick && !measures(entry, Measure::audited)) continue;
            const double count = entry.samples;
            const Sightings seen{count, is_off_tick ? count : 0, expected_off_tick(entry)};
            by_callers_[entry.callers] += seen;
            // Phases can be loops of one function, so its code is taken in short and in long stretches.
            for (const int bits : {6, 10}) by_code_[entry.frame.bits >> bits << bits | (bits == 6 ? 0 : 1)] += seen;
            // The interpreter's code says little, and a Python function's samples are spread over many callers.
            if (const auto python = innermost_python_frame(entry)) {
                for (const int bits : {6, format::PythonFrame::kPlaceBits})
                    by_code_[python->bits >> bits << bits | (bits == 6 ? 2 : 3)] += seen;
            }
        }
    }

    [[nodiscard]] bool refutes_the_tick(double false_alarms = kFalseAlarms) && {
        constexpr double kFewestTelling = 3;
        double places = 0;
        double most = 0;
        const auto weigh = [&](const Sightings& seen) {
            places += seen.off_tick >= kFewestTelling ? 1 : 0;
            most = std::max(most, seen.surprise());
        };
        for (const auto& [code, seen] : by_code_) weigh(seen);
        for (const auto& [node, seen] : by_callers_) weigh(seen);
        // A node's id is above its parent's, so this visits each after all that it calls.
        for (auto place = by_callers_.rbegin(); place != by_callers_.rend(); ++place) {
            if (place->first < format::kFirstNode) continue;
            most = std::max(most, place->second.surprise());
            by_callers_[nodes_[place->first].parent] += place->second;
        }
        return most > std::log(std::max(places, 1.0) / false_alarms);
    }

private:
    [[nodiscard]] std::optional<format::Frame> innermost_python_frame(const Entry& entry) const {
        constexpr int kFarthest = 64;
        records::Node node{entry.frame, entry.callers};
        for (int depth = 0; node.frame.module() != format::kPythonModule; ++depth, node = nodes_[node.parent]) {
            if (node.parent < format::kFirstNode || depth == kFarthest) return {};
        }
        return node.frame;
    }

    const std::vector<records::Node>& nodes_;
    std::map<uint32_t, Sightings> by_callers_;
    std::unordered_map<uint64_t, Sightings> by_code_;
};

double samples_of(const std::vector<Entry>& entries, Measure measure) {
    double samples = 0;
    for (const Entry& entry : entries) samples += measures(entry, measure) ? entry.samples : 0;
    return samples;
}

/// The mean weight of the samples on the tick, or what was asked for if there are none.
double tick_period_of(const std::vector<Entry>& entries, const records::Recording& recording) {
    double time = 0;
    for (const Entry& entry : entries) time += measures(entry, Measure::audited) ? entry.value : 0;
    const double samples = samples_of(entries, Measure::audited);
    return samples > 0 ? time / samples : 1e9 / std::max(recording.header ? recording.header->rate : 1, 1U);
}

using SliceSet = std::bitset<format::Slices::kLast + 1>;

/// The slices around each time at which the collector found the thread in step. A finding rests on the stretch before
/// it, and can be overlooked for as long again at each side.
SliceSet slices_found_in_step(const std::vector<Entry>& entries) {
    SliceSet slices;
    for (const Entry& entry : entries) {
        if (entry.measure != static_cast<uint8_t>(Measure::audit) || entry.samples > 0 || entry.value <= 0) continue;
        const uint32_t found = std::min<uint32_t>(entry.slice, format::Slices::kLast);
        const double reach = 2 * entry.value * kNanosecond;
        const uint16_t last = slice_at(slice_start(found + 1) + reach);
        for (uint16_t slice = slice_at(slice_start(found) - reach); slice <= last; ++slice) slices.set(slice);
    }
    return slices;
}

/// Keeps the samples off the tick in the slices that are `in_step`, and those on it in the others. True if any off the
/// tick were kept.
bool keep_one_kind(std::vector<Entry>& entries, const SliceSet& in_step) {
    std::erase_if(entries, [&](const Entry& entry) {
        const bool is_in_step = in_step[std::min<uint32_t>(entry.slice, format::Slices::kLast)];
        if (entry.measure == static_cast<uint8_t>(Measure::audit)) return !is_in_step || entry.samples == 0;
        return entry.measure == static_cast<uint8_t>(Measure::audited) && is_in_step;
    });
    const bool has_replaced = samples_of(entries, Measure::audit) > 0;
    for (Entry& entry : entries) {
        const auto measure = static_cast<Measure>(entry.measure);
        if (measure == Measure::audit || measure == Measure::audited)
            entry.measure = static_cast<uint8_t>(Measure::cpu);
    }
    return has_replaced;
}

}  // namespace

bool audits_need_slices(const records::Recording& summed) {
    // The expected counts were estimated as the samples came, so this errs well on the side of suspicion.
    constexpr double kSuspicions = 20 * kFalseAlarms;
    const auto expected = [](const Entry& entry) { return std::max(entry.expected_off_tick, 1e-9); };
    const auto was_found_in_step = [](const Entry& entry) {
        return entry.measure == static_cast<uint8_t>(Measure::audit) && entry.samples == 0;
    };
    Audit together(summed.nodes);
    for (const auto& [serial, thread] : summed.threads) {
        if (std::ranges::any_of(thread.entries, was_found_in_step)) return true;
        const double off_tick = samples_of(thread.entries, Measure::audit);
        if (off_tick == 0) continue;
        if (off_tick < kEnoughAlone) together.add_with(thread.entries, expected);
        Audit alone(summed.nodes);
        alone.add_with(thread.entries, expected);
        if (std::move(alone).refutes_the_tick(kSuspicions)) return true;
    }
    return std::move(together).refutes_the_tick(kSuspicions);
}

size_t settle_audits(records::Recording& recording) {
    // Its audits have been found to need no slices, and so refute nothing.
    if (recording.summed_over_time) {
        for (auto& [serial, thread] : recording.threads) keep_one_kind(thread.entries, {});
        return 0;
    }
    constexpr double kSecondsWorthANote = 0.05;
    Audit together(recording.nodes);
    for (const auto& [serial, thread] : recording.threads) {
        if (samples_of(thread.entries, Measure::audit) >= kEnoughAlone) continue;
        together.add(thread.entries, tick_period_of(thread.entries, recording));
    }
    const bool all_refuted = std::move(together).refutes_the_tick();

    size_t replaced = 0;
    for (auto& [serial, thread] : recording.threads) {
        const double off_tick = samples_of(thread.entries, Measure::audit);
        Audit alone(recording.nodes);
        alone.add(thread.entries, tick_period_of(thread.entries, recording));
        SliceSet in_step = slices_found_in_step(thread.entries);
        if (off_tick > 0 && ((all_refuted && off_tick < kEnoughAlone) || std::move(alone).refutes_the_tick()))
            in_step.set();
        const bool had_task_clock = off_tick > 0 || samples_of(thread.entries, Measure::cpu) > 0;
        replaced += keep_one_kind(thread.entries, in_step) ? 1 : 0;
        if (in_step.any() && !had_task_clock && thread.latest.cpu * kNanosecond > kSecondsWorthANote) {
            recording.notes.push_back({fmt::format(
                "A thread named '{}' kept step with the kernel's tick, and had no perf task-clock to sample it off "
                "the tick. Its samples of that time can't be trusted, so the time is unattributed.",
                thread.latest.name)});
        }
    }
    return replaced;
}

}  // namespace strobo::read

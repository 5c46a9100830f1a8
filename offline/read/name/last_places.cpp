#include "offline/read/name/last_places.h"

#include <map>

#include "offline/read/slices.h"

namespace strobo::read {

void add_time_of_open_waits(records::Recording& recording, double last_sign) {
    const auto living = std::ranges::count_if(
        recording.threads, [](const auto& thread) { return (thread.second.latest.flags & format::thread_ended) == 0; });
    const bool all_wait = living == std::ssize(recording.open_waits);
    const double end = std::max(last_sign, all_wait ? recording.age_now.value_or(0) : 0);
    for (const records::OpenWait& wait : recording.open_waits) {
        records::RecordedThread& thread = recording.threads[wait.thread.serial];
        uint32_t callers = wait.whole ? format::kWholeRoot : format::kCutRoot;
        for (size_t depth = wait.frames.size(); depth-- > 1;) {
            recording.nodes.push_back({wait.frames[depth], callers});
            callers = recording.nodes.size() - 1;
        }
        // A wait can spin before it sleeps, and samples have that time.
        double from = thread.latest.last_seen * kNanosecond;
        thread.latest.last_seen = std::max(thread.latest.last_seen, end);
        for (uint16_t slice = slice_at(from); from < end * kNanosecond && slice <= format::Slices::kLast; ++slice) {
            const double until = std::min(end * kNanosecond, slice_start(slice + 1));
            thread.entries.push_back(records::Entry{.frame = wait.frames.front(),
                                                    .value = std::round((until - from) / kNanosecond),
                                                    .callers = callers,
                                                    .slice = slice,
                                                    .measure = static_cast<uint8_t>(format::Measure::off_cpu),
                                                    .openmp = wait.openmp});
            from = until;
        }
    }
}

std::optional<profile::LastPlace> last_sampled_place(
    const profile::Profile& profile, const records::RecordedThread& thread,
    const std::function<call_tree::CallTree::Place(const records::Entry&)>& place_of) {
    // A loop that yields as it waits gets few samples on a shared CPU, but is seen in its yields.
    std::multimap<uint16_t, const records::Entry*, std::greater<>> latest_first;
    for (const records::Entry& entry : thread.entries) {
        const auto measure = static_cast<format::Measure>(entry.measure);
        if (entry.value <= 0 || (measure != format::Measure::cpu && !format::is_off_cpu(measure))) continue;
        const profile::Marker marker = profile.function_at(place_of(entry).node).marker;
        if (marker != profile::Marker::collector && marker != profile::Marker::unattributed)
            latest_first.emplace(entry.slice, &entry);
    }
    if (latest_first.empty()) return std::nullopt;

    std::map<profile::NodeId, double> in_last_slice;
    const auto [first, end] = latest_first.equal_range(latest_first.begin()->first);
    for (auto entry = first; entry != end; ++entry)
        in_last_slice[place_of(*entry->second).node] += entry->second->value;
    const profile::NodeId node =
        std::ranges::max_element(in_last_slice, {}, [](const auto& sum) { return sum.second; })->first;

    const double last_seen = thread.latest.last_seen * kNanosecond;
    double since = last_seen;
    const auto is_whole = [&](profile::NodeId inner) {
        while (inner >= profile::Node::kFirst) inner = profile.nodes[inner].parent;
        return inner == profile::Node::kWholeRoot;
    };
    for (const auto& [slice, entry] : latest_first) {
        const auto place = place_of(*entry);
        // A stack that could not be walked to its start may be the same one.
        if ((place.node != node && is_whole(place.node)) ||
            profile.frame_at(place.node).function != profile.frame_at(node).function ||
            (place.activity != profile::kMpi && place.activity != profile::kOpenMpWait)) {
            since = std::max(since, std::min(slice_start(slice + 1), last_seen));
            break;
        }
        since = slice_start(slice);
    }
    // Any healthy job is in a wait now and then.
    constexpr double kLongSpin = 0.5;
    if (last_seen - since >= kLongSpin) return profile::LastPlace{profile::LastPlace::State::spinning, node, since};
    return profile::LastPlace{profile::LastPlace::State::sampled, node, last_seen};
}

}  // namespace strobo::read

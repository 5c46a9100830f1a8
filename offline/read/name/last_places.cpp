#include "offline/read/name/last_places.h"

#include <fmt/core.h>

#include <algorithm>

#include "offline/read/name/spinning.h"
#include "offline/read/slices.h"

namespace strobo::read {
namespace {

bool copies_memory(std::string_view function) {
    constexpr std::array kNames = {"memcpy", "memmove", "process_vm_"};
    return std::ranges::any_of(kNames, [&](const char* name) { return function.find(name) != std::string::npos; });
}

}  // namespace

double last_sign_of_life(const records::Recording& recording) {
    double last = recording.end ? recording.end->time : 0;
    for (const auto& [serial, thread] : recording.threads) last = std::max(last, thread.latest.last_seen);
    return last;
}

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
    const std::function<call_tree::CallTree::Place(const records::Entry&)>& place_of,
    const std::function<bool(const records::Entry&)>& is_passing) {
    // A loop that yields as it waits gets few samples on a shared CPU, but is seen in its yields.
    std::vector<Sighting> sightings;
    for (const records::Entry& entry : thread.entries) {
        const auto measure = static_cast<format::Measure>(entry.measure);
        if (entry.value <= 0 || (measure != format::Measure::cpu && !format::is_off_cpu(measure))) continue;
        const auto [node, activity] = place_of(entry);
        const profile::Marker marker = profile.function_at(node).marker;
        if (marker == profile::Marker::collector || marker == profile::Marker::unattributed) continue;
        Sighting seen{entry.slice, node, entry.value * kNanosecond, measure == format::Measure::cpu ? entry.samples : 0,
                      activity == profile::kMpi || activity == profile::kOpenMpWait};
        if (activity == profile::kMpi && seen.samples > 0) {
            // A stack is shown only down to its MPI call, so the innermost function has to be named on its own.
            records::Entry innermost = entry;
            innermost.callers = format::kCutRoot;
            const profile::NodeId leaf = place_of(innermost).node;
            seen.copies_data = copies_memory(profile.function_at(leaf).name);
            const profile::Function& call = profile.function_at(node);
            seen.is_wait = is_polling_call(call) || call.name == "MPI_Wtime" || !is_passing(entry);
        }
        sightings.push_back(seen);
    }
    if (sightings.empty()) return std::nullopt;
    std::ranges::stable_sort(sightings, std::greater{}, &Sighting::slice);
    return last_place_among(profile, sightings, thread.latest.last_seen * kNanosecond);
}

std::string note_of_silence(const records::Recording& recording, double last_sign) {
    constexpr double kLongSilence = 1;
    if (!recording.age_now || !recording.open_waits.empty() ||
        (*recording.age_now - last_sign) * kNanosecond < kLongSilence)
        return "";
    return fmt::format(
        "Process {0} is still running after {1:.2f} s, but has had no sample or timed call since {2:.2f} s. It may be "
        "blocked in a call that is not timed, such as open; /proc/{0}/wchan says which.",
        recording.header->pid, *recording.age_now * kNanosecond, last_sign * kNanosecond);
}

}  // namespace strobo::read

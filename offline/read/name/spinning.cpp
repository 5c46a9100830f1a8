#include "offline/read/name/spinning.h"

#include <algorithm>
#include <map>

#include "offline/read/slices.h"

namespace strobo::read {
namespace {

using profile::NodeId;
using History = std::span<const Sighting>;

bool has_whole_stack(const profile::Profile& profile, NodeId node) {
    while (node >= profile::Node::kFirst) node = profile.nodes[node].parent;
    return node == profile::Node::kWholeRoot;
}

/// Tells the sightings of one wait from the others.
struct SpinningWait {
    const profile::Profile& profile;
    NodeId node;

    [[nodiscard]] profile::FunctionId caller_of(NodeId call) const {
        return profile.frame_at(profile.nodes[call].parent).function;
    }

    [[nodiscard]] bool is_in_call(const Sighting& seen) const {
        if (!seen.is_wait) return false;
        // A loop may poll for several things, and watch the time.
        const profile::Function& function = profile.function_at(seen.node);
        if (is_polling_call(profile.function_at(node)) && (is_polling_call(function) || function.name == "MPI_Wtime") &&
            caller_of(seen.node) == caller_of(node))
            return true;
        // A stack that could not be walked to its start may be the same one.
        return profile.frame_at(seen.node).function == profile.frame_at(node).function &&
               (seen.node == node || !has_whole_stack(profile, seen.node));
    }

    /// In the few instructions of the user's that repeat a polling call.
    [[nodiscard]] bool is_in_loop(const Sighting& seen) const {
        return is_polling_call(profile.function_at(node)) && profile.frame_at(seen.node).function == caller_of(node);
    }

    [[nodiscard]] bool holds(const Sighting& seen) const { return is_in_call(seen) || is_in_loop(seen); }
};

NodeId longest_in_last_slice(History latest_first) {
    std::map<NodeId, double> seconds;
    for (const Sighting& seen : latest_first) {
        if (seen.slice != latest_first.front().slice) break;
        seconds[seen.node] += seen.seconds;
    }
    return std::ranges::max_element(seconds, {}, [](const auto& sum) { return sum.second; })->first;
}

/// A sample can fall in the loop around a polling call, and that call is then the wait.
SpinningWait wait_at(const profile::Profile& profile, History latest_first, const Sighting& last) {
    const auto call = std::ranges::find_if(latest_first, &Sighting::is_wait);
    if (call != latest_first.end() && SpinningWait{profile, call->node}.is_in_loop(last)) return {profile, call->node};
    return {profile, last.node};
}

/// How many of the latest sightings are of the wait, and show no progress.
size_t sightings_without_progress(const SpinningWait& wait, History latest_first) {
    // A library also copies a few bytes as it polls, and any polling loop has a few instructions of its own.
    constexpr double kFewestSigns = 3, kLeastCopying = 0.02, kLeastComputing = 0.15;
    struct Signs {
        double samples = 0;
        size_t latest = 0;
    } copying, computing;
    double samples = 0;
    size_t count = 0;
    for (; count < latest_first.size() && wait.holds(latest_first[count]); ++count) {
        const Sighting& seen = latest_first[count];
        samples += seen.samples;
        if (!seen.copies_data && !wait.is_in_loop(seen)) continue;
        Signs& signs = seen.copies_data ? copying : computing;
        if (signs.samples == 0) signs.latest = count;
        signs.samples += seen.samples;
        if (copying.samples >= std::max(kFewestSigns, kLeastCopying * samples)) return copying.latest;
    }
    return computing.samples >= std::max(kFewestSigns, kLeastComputing * samples) ? computing.latest : count;
}

/// A thread that has spent most of its time in this wait, and has often come back from it, can go for long without a
/// sample elsewhere by chance. So the wait must have lasted far longer than it usually did.
double seconds_beyond_chance(const SpinningWait& wait, History earlier) {
    constexpr double kTimesTheUsual = 10, kLongEnoughForAny = 60;
    const auto first =
        std::find_if(earlier.rbegin(), earlier.rend(), [&](auto& seen) { return wait.is_in_call(seen); });
    double waited = 0;
    double returns = 0;
    for (const Sighting& seen : History(earlier.begin(), first.base())) {
        if (wait.holds(seen)) {
            waited += seen.seconds;
        } else if (seen.slice > first->slice) {
            returns += seen.samples;
        }
    }
    return returns > 1 ? std::min(kTimesTheUsual * waited / returns, kLongEnoughForAny) : 0;
}

}  // namespace

bool is_polling_call(const profile::Function& function) {
    constexpr std::array kCalls = {"MPI_Test", "MPI_Iprobe", "MPI_Improbe", "MPI_Request_get_status", "MPI_Win_test"};
    return function.marker == profile::Marker::mpi_call &&
           std::ranges::any_of(kCalls, [&](const char* start) { return function.name.starts_with(start); });
}

profile::LastPlace last_place_among(const profile::Profile& profile, History latest_first, double last_seen) {
    const NodeId node = longest_in_last_slice(latest_first);
    const SpinningWait wait = wait_at(profile, latest_first, *std::ranges::find(latest_first, node, &Sighting::node));
    const size_t count = sightings_without_progress(wait, latest_first);
    double since = count > 0 ? slice_start(latest_first[count - 1].slice) : last_seen;
    if (count < latest_first.size()) since = std::max(since, slice_start(latest_first[count].slice + 1));
    // Any healthy job is in a wait now and then.
    constexpr double kLongSpin = 0.5;
    if (last_seen - since >= std::max(kLongSpin, seconds_beyond_chance(wait, latest_first.subspan(count))))
        return {profile::LastPlace::State::spinning, wait.node, since};
    return {profile::LastPlace::State::sampled, node, last_seen};
}

}  // namespace strobo::read

#pragma once
// When a cause is worth a finding. docs/reference/findings.md states these for users.

namespace strobo::findings {

/// What mending a cause must be able to save, both in seconds and as a share of the elapsed time.
constexpr double kLeastSeconds = 0.1;
constexpr double kLeastShare = 0.1;
/// Every parallel job sets itself up serially, which a short trial run magnifies.
constexpr double kLeastSerialShare = 0.15;
/// Every parallel job communicates, so it takes more to make that a fault.
constexpr double kLeastCommunicationShare = 0.2;
/// Below this mean size in bytes, a message's time is nearly all latency.
constexpr double kLargestSmallMessage = 1024;
/// In seconds, at one end. A network's latency is well below this.
constexpr double kLongestSmallMessage = 100e-6;
/// Of the time in transfers.
constexpr double kLeastSmallMessageShare = 0.5;
/// Any machine has other things to do now and then, so it takes more to blame those for a job's queuing.
constexpr double kLeastNeighbourShare = 0.25;
/// A program may pace itself, so it takes more to make its sleep a fault.
constexpr double kLeastSleepShare = 0.5;
/// In seconds. Between these two, a wait of all ranks is a hang if it has lasted for kLeastShare of the run.
constexpr double kShortestHang = 1, kSurelyAHang = 60;
/// In seconds. A shorter job may have had no time to start its threads.
constexpr double kShortestIdleJob = 1;
/// The same work can take this much longer on one CPU than on another, as when only one of them shares its core.
constexpr double kLeastUnevenness = 1.5;
/// The same within one function, whose figures are noisier.
constexpr double kLeastUnevennessInFunction = 2;
/// A figure that was sampled must rest on this many samples.
constexpr double kLeastSamples = 10;

}  // namespace strobo::findings

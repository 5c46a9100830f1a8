#include "offline/findings/teams.h"

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/allowed_cpus.h"
#include "offline/analysis/labels.h"
#include "offline/findings/delays.h"

namespace strobo::findings {
namespace {

using analysis::seconds_label;

/// What the opener of a team runs between its regions.
Delay between_regions(const Job& job, const Group& team) {
    Excess serial;
    SecondsByPath all;
    analysis::Tally tally;
    visit_compared(job, {}, *team.lanes[0], [&](const auto& charge, PathId path, const analysis::Tally& part) {
        if (path == kIoPath || part.samples == 0) return;
        const analysis::Tally outside = part.scaled(1 - team.share(*team.lanes[0], charge));
        all[path] += part.value;
        serial.blame[path] += outside.value;
        tally += outside;
    });
    if (tally.samples < kLeastSamples) return {};
    serial.seconds = tally.value * (1 - 1 / job.cpus_for(team.lanes));
    return delay_by(job, serial, all, [&](const std::string& culprit) {
        return std::pair(fmt::format("one thread runs alone for {} while the team of {} idles{}.",
                                     seconds_label(tally.value), team.lanes.size(), above_all_in(culprit)),
                         "Run that code in a parallel region, or run it less often.");
    });
}

bool is_in_single(const Job& job, const analysis::Charge& charge) {
    return job.profile.labels[charge.label].kind == profile::Label::Kind::single;
}

/// Any thread may take a single section, so the threads' sums don't show it.
Delay in_single_sections(const Job& job, const Group& team) {
    Excess serial;
    SecondsByPath all;
    analysis::Tally tally;
    for (const Lane* lane : team.lanes) {
        visit_compared(job, team, *lane, [&](const auto& charge, PathId path, const analysis::Tally& part) {
            if (path == kIoPath) return;
            all[path] += part.value;
            if (is_in_single(job, charge)) serial.blame[path] += part.value, tally += part;
        });
    }
    // With nowait, or with tasks, the others have work meanwhile.
    constexpr double kMostlyIdle = 0.7;
    serial.seconds = tally.value * (1 - 1 / job.cpus_for(team.lanes));
    if (tally.samples < kLeastSamples || serial.seconds <= 0 || team.mean_idle < kMostlyIdle * serial.seconds)
        return {};
    const double alone_for = tally.value * std::min(team.mean_idle / serial.seconds, 1.0);
    serial.seconds = std::min(serial.seconds, team.mean_idle);
    return delay_by(job, serial, all, [&](const std::string& culprit) {
        return std::pair(fmt::format("one thread works in omp single for {} while the rest of the team of {} waits{}.",
                                     seconds_label(alone_for), team.lanes.size(), above_all_in(culprit)),
                         "Share that work among the threads, or give the others work meanwhile.");
    });
}

/// Critical sections and locks let one thread work at a time.
Delay behind_locks(const Job& job, const Group& team, double unexplained_at_barriers) {
    const auto size = static_cast<double>(team.lanes.size());
    double mean_wait = 0;
    double work = 0;
    for (const Lane* lane : team.lanes) mean_wait += lane->at_locks / size, work += lane->work.value;
    // The thread that got the lock first then waits for the others at a barrier.
    mean_wait += std::clamp(unexplained_at_barriers, 0.0, mean_wait);
    // A thread that loses its CPU keeps its lock.
    Excess excess{std::min(mean_wait - seconds_stalled(team.lanes), work * (1 - 1 / size))};
    if (excess.seconds <= 0 || job.cpus_for(team.lanes) < size) return {};
    for (const Lane* lane : team.lanes) {
        for (const uint32_t thread : lane->threads) {
            for (const analysis::Charge& charge : job.selection.charges(thread, profile::kWallTime)) {
                if (job.profile.function_at(charge.node).marker == profile::Marker::openmp_lock)
                    excess.blame[job.stacks[charge.node].path] += charge.tally.value;
            }
        }
    }
    return delay_by(job, excess, excess.blame, [&](const std::string& culprit) {
        return std::pair(fmt::format("threads run one at a time in {}, and each waits for {}.", or_some_code(culprit),
                                     seconds_label(mean_wait)),
                         "Move work out of the critical section, or use a reduction or a copy for each thread.");
    });
}

Unevenness in_team(const Job& job, const Crew& crew, std::vector<const Lane*> lanes,
                   const analysis::RegionNodes& regions) {
    analysis::Peers peers{analysis::Peers::Kind::team};
    Group team{std::move(lanes), Group::Kind::team};
    for (const Lane* lane : team.lanes) {
        peers.owners.push_back({lane->threads.front(), lane->threads});
        team.mean_idle += lane->at_barriers / static_cast<double>(team.lanes.size());
    }
    const auto shares = analysis::shares_in_regions(job.selection, peers, peers.owners.front(), regions);
    team.share = [&](const Lane& lane, const analysis::Charge& charge) {
        if (lane.openmp_number != 0 || regions.inside[charge.node]) return 1.0;
        const bool has_stack = job.selection.root_of(charge.node) != profile::Node::kStacklessRoot;
        return has_stack ? shares.with_stack : shares.without_stack;
    };
    Delay outside = between_regions(job, team);
    Delay single = in_single_sections(job, team);
    if (single.seconds > 0) {
        team.mean_idle -= single.seconds;
        team.share = [&job, in_regions = team.share](const Lane& lane, const analysis::Charge& charge) {
            return is_in_single(job, charge) ? 0.0 : in_regions(lane, charge);
        };
    }
    Unevenness found = team.mean_idle >= kLeastSeconds / 10 ? unevenness_in(job, crew, team) : Unevenness{};
    keep_worse(found.serial, std::move(outside));
    keep_worse(found.serial, std::move(single));
    keep_worse(found.serial, behind_locks(job, team, team.mean_idle - found.explained_wait));
    return found;
}

}  // namespace

/// A faster team shortens the job only as far as no other rank takes longer.
Unevenness in_teams(const Job& job, const Crew& crew, std::optional<analysis::RegionNodes>& regions) {
    Unevenness worst;
    double longest = 0;
    double without_serial = 0;
    double when_even = 0;
    for (const auto lanes : crew.by_process()) {
        double length = 0;
        for (const Lane& lane : lanes) length = std::max(length, lane.work.value + lane.at_barriers + lane.at_locks);
        Unevenness found;
        if (auto team = team_among(lanes); !team.empty()) {
            if (!regions) regions.emplace(job.profile);
            found = in_team(job, crew, std::move(team), *regions);
        }
        longest = std::max(longest, length);
        without_serial = std::max(without_serial, length - found.serial.seconds);
        when_even = std::max(when_even, length - found.imbalance.seconds);
        keep_worse(worst.serial, std::move(found.serial));
        keep_worse(worst.imbalance, std::move(found.imbalance));
    }
    // Where other ranks' threads keep the CPUs busy, a team that waits leaves none idle.
    std::vector<uint32_t> threads;
    double work = 0;
    for (const Lane& lane : crew.lanes) {
        if (lane.openmp_number) threads.push_back(lane.threads.front()), work += lane.work.value;
    }
    const double most = analysis::most_saving_on_cpus(job.profile, threads, crew.end - crew.start, work);
    worst.serial.seconds = std::min(longest - without_serial, most);
    worst.imbalance.seconds = std::min(longest - when_even, most);
    return worst;
}

std::vector<const Lane*> team_among(std::span<const Lane> lanes) {
    constexpr double kNearlyAll = 0.9;
    std::vector<const Lane*> team;
    double inside = 0;
    double all = 0;
    for (const Lane& lane : lanes) {
        all += lane.work.value;
        if (lane.openmp_number) team.push_back(&lane), inside += lane.work.value;
    }
    std::ranges::stable_sort(team, {}, &Lane::openmp_number);
    const bool has_one_opener = team.size() > 1 && team[0]->openmp_number == 0 && team[1]->openmp_number != 0;
    if (!has_one_opener || inside < kNearlyAll * all) team.clear();
    return team;
}

}  // namespace strobo::findings

#include "offline/findings/unevenness.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>

#include "offline/analysis/labels.h"
#include "offline/analysis/team_work.h"
#include "offline/findings/pools.h"
#include "offline/symbols/jit_map.h"

namespace strobo::findings {
namespace {

using analysis::seconds_label;

void keep_worse(Delay& delay, Delay other) {
    if (other.seconds > delay.seconds) delay = std::move(other);
}

/// The line of a Python function that has most of what one of the lanes works more in it than the others.
std::optional<Place> line_of_excess(const Job& job, profile::FunctionId function, const Lane& slowest,
                                    std::span<const Lane* const> lanes) {
    const profile::Profile& profile = job.profile;
    std::map<Place, double> excess;
    for (const Lane* lane : lanes) {
        std::unordered_map<profile::NodeId, double> seconds;
        job.visit_work(*lane, [&](const analysis::Charge& charge) {
            profile::NodeId node = charge.node;
            while (node >= profile::Node::kFirst && profile.frame_at(node).function != function)
                node = profile.nodes[node].parent;
            if (node >= profile::Node::kFirst) seconds[node] += charge.tally.value;
        });
        const double weight = (lane == &slowest ? 1 : 0) - 1 / static_cast<double>(lanes.size());
        for (const auto& [node, value] : seconds) excess[Place::of_call(profile, node)] += weight * value;
    }
    double all = 0;
    for (const auto& [line, seconds] : excess) all += std::max(seconds, 0.0);
    const auto most = std::ranges::find_if(excess, [&](const auto& line) { return line.second > all / 2; });
    return most != excess.end() ? std::optional(most->first) : std::nullopt;
}

/// `words` says it for the culprit's label, which is empty if there is none. `slowest` is one of `lanes`, or null.
template <class Words>
Delay delay_by(const Job& job, const Excess& excess, const SecondsByPath& all, const Words& words,
               const Lane* slowest = nullptr, std::span<const Lane* const> lanes = {}) {
    // Naming takes a while, and a large job has a team in every rank.
    if (excess.seconds < kLeastSeconds / 10) return {};
    auto culprit = job.stacks.culprit(excess.blame, all);
    // Only Python's frames have their lines in every reading.
    if (culprit && slowest != nullptr && job.profile.functions[culprit->function].interpreted)
        culprit->place = line_of_excess(job, culprit->function, *slowest, lanes).value_or(culprit->place);
    auto [text, advice] = words(culprit ? culprit->label() : "");
    return {excess.seconds, culprit ? std::optional(culprit->place) : std::nullopt, std::move(text), std::move(advice)};
}

std::string or_some_code(const std::string& label) { return label.empty() ? "code without a name" : label; }

std::string above_all_in(const std::string& label) { return label.empty() ? "" : ", above all in " + label; }

std::string advice_on_imbalance(const Group& group, const char* members) {
    if (group.kind == Group::Kind::team)
        return "Give a static loop schedule(dynamic), or else split the costliest iterations or tasks.";
    if (group.kind == Group::Kind::ranks) return "Divide that work among the ranks by its cost, not by its count.";
    return fmt::format("Let the {} take small pieces of that work from one queue.", members);
}

/// Numba divides a kernel's loops, whatever threads it has underneath.
bool is_in_compiled_kernel(const profile::Profile& profile, const std::optional<Place>& place) {
    return place && std::ranges::any_of(profile.functions, [&](const profile::Function& function) {
               return function.name == place->function &&
                      profile.modules[function.module].name == symbols::JitMap::kKernels;
           });
}

/// Whether the work that is most to blame is.
bool is_mostly_sleep(const Job& job, const Group& group, const Excess& excess) {
    const auto worst = std::ranges::max_element(excess.blame, {}, [](const auto& entry) { return entry.second; });
    double balance = 0;
    for (const Lane* lane : group.lanes) {
        visit_compared(job, group, *lane, [&](const auto& charge, PathId path, const analysis::Tally& part) {
            if (path == worst->first) balance += job.stacks[charge.node].is_pause ? part.value : -part.value;
        });
    }
    return balance > 0;
}

Unevenness unevenness_in(const Job& job, const Crew& crew, const Group& group) {
    const Comparison found = compare(job, group);
    const bool of_ranks = group.kind == Group::Kind::ranks;
    const bool of_processes = !of_ranks && group.lanes.front()->process != group.lanes.back()->process;
    const std::string slowest =
        of_ranks && found.slowest->rank ? analysis::rank_label(job.profile, *found.slowest->rank, crew.step)
        : of_processes                  ? fmt::format("pid {}", job.profile.processes[found.slowest->process].pid)
                                        : analysis::thread_label(job.profile, found.slowest->threads.front());
    const char* members = of_ranks ? "ranks" : of_processes ? "processes" : "threads";
    double mean_sleep = 0;
    for (const Lane* lane : group.lanes) mean_sleep += lane->in_pauses / static_cast<double>(group.lanes.size());
    const bool sleeps =
        group.kind != Group::Kind::pool && found.slowest->in_pauses - mean_sleep > (found.most - found.mean) / 2;
    const auto sleep_words = [&](const std::string& culprit) {
        return std::pair(fmt::format("the {} wait for {}, which sleeps for {} in {}.", members, slowest,
                                     seconds_label(found.slowest->in_pauses), or_some_code(culprit)),
                         std::string(kAdviceOnSleep));
    };
    const auto serial_words = [&](const std::string& culprit) {
        if (sleeps) return sleep_words(culprit);
        return std::pair(fmt::format("{} runs alone for {} while the other {} wait{}.", slowest,
                                     seconds_label(found.alone_for), members, above_all_in(culprit)),
                         fmt::format("Share that work among the {}, or give the others work meanwhile.", members));
    };
    const auto imbalance_words = [&](const std::string& culprit) {
        if (sleeps && !found.takes_turns) return sleep_words(culprit);
        if (found.takes_turns && is_mostly_sleep(job, group, found.uneven)) {
            return std::pair(fmt::format("the {} wait for whichever sleeps in {}, and that changes.", members,
                                         or_some_code(culprit)),
                             std::string(kAdviceOnSleep));
        }
        const std::string where = culprit.empty() ? "" : " in " + culprit;
        return std::pair(
            found.takes_turns
                ? fmt::format("the {} wait for whichever has most to do{}, and that changes.", members, where)
                : fmt::format("the {} wait for {}, which works for {} against a mean of {}{}.", members, slowest,
                              seconds_label(found.most), seconds_label(found.mean),
                              culprit.empty() ? "" : ". The extra is" + where),
            advice_on_imbalance(group, members));
    };
    Unevenness uneven{delay_by(job, found.alone, found.all, serial_words, found.slowest, group.lanes),
                      delay_by(job, found.uneven, found.all, imbalance_words,
                               found.takes_turns ? nullptr : found.slowest, group.lanes),
                      found.explained_wait, found.wait_by_turns};
    if (!of_ranks && !of_processes && is_in_compiled_kernel(job.profile, uneven.imbalance.place))
        uneven.imbalance.advice = "Have its prange loop shared in small pieces, with numba.set_parallel_chunksize.";
    uneven.serial.scope = {found.slowest->threads, of_ranks};
    if (!found.takes_turns) uneven.imbalance.scope = uneven.serial.scope;
    return uneven;
}

Unevenness among_ranks(const Job& job, const Crew& crew) {
    Group group{busiest_of_each_rank(crew)};
    const bool has_range = !job.selection.filters().time_range.empty();
    double shortest_start = INFINITY;
    for (const auto lanes : crew.by_rank()) {
        shortest_start = std::min(shortest_start, std::ranges::max_element(lanes, {}, &Lane::mpi_start)->mpi_start);
        double in_mpi = 0;
        double end = 0;
        for (const Lane& lane : lanes) {
            in_mpi = std::max(in_mpi, lane.mpi.value);
            const profile::Process& process = job.profile.processes[lane.process];
            // A rank that was not seen to end may not have.
            const bool has_ended = process.ending <= profile::Process::Ending::replaced_by_exec && !has_range;
            end = std::max(end, has_ended ? job.profile.threads[lane.threads.back()].end : crew.end);
        }
        group.mean_idle += (in_mpi + crew.end - end) / static_cast<double>(crew.ranks);
    }
    // What MPI_Init takes on every rank is no wait for a slower one.
    group.mean_idle = std::max(group.mean_idle - shortest_start, 0.0);
    return unevenness_in(job, crew, group);
}

/// GROMACS's thread-MPI has threads in the place of ranks.
Unevenness among_threads_that_pass_messages(const Job& job, const Crew& crew) {
    Group group{.share_their_paths = false};
    for (const Lane& lane : crew.lanes) {
        const bool is_main = job.profile.threads[lane.threads.front()].main;
        if ((lane.mpi.samples > 0 || is_main) && !lane.rank)
            group.lanes.push_back(&lane), group.mean_idle += lane.mpi.value;
    }
    if (group.lanes.size() < 2) return {};
    group.mean_idle /= static_cast<double>(group.lanes.size());
    return unevenness_in(job, crew, group);
}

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
    worst.serial.seconds = longest - without_serial;
    worst.imbalance.seconds = longest - when_even;
    return worst;
}

}  // namespace

std::vector<const Lane*> busiest_of_each_rank(const Crew& crew) {
    std::vector<const Lane*> busiest;
    for (const auto lanes : crew.by_rank()) {
        // Among threads that work alike, the one that calls MPI shows both sides of the rank.
        constexpr double kAlike = 1.1;
        busiest.push_back(&*std::ranges::max_element(lanes, {}, [](const Lane& lane) {
            return lane.mpi.empty() ? lane.work.value : kAlike * lane.work.value + lane.period;
        }));
    }
    return busiest;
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

std::vector<Unevenness> unevenness_of(const Job& job) {
    std::vector<Unevenness> all(job.crews().size());
    if (!job.selection.filters().threads.empty() || job.selection.filters_places()) return all;
    std::optional<analysis::RegionNodes> regions;
    for (size_t index = 0; index < all.size(); ++index) {
        const Crew& crew = job.crews()[index];
        if (crew.lanes.size() < 2) continue;
        if (job.is_whole())
            all[index] = crew.ranks > 1 ? among_ranks(job, crew) : among_threads_that_pass_messages(job, crew);
        Unevenness teams = in_teams(job, crew, regions);
        keep_worse(all[index].serial, std::move(teams.serial));
        keep_worse(all[index].imbalance, std::move(teams.imbalance));
        const auto is_in_team = [](const Lane& lane) { return lane.openmp_number.has_value(); };
        if (crew.ranks > 1 || std::ranges::any_of(crew.lanes, is_in_team)) continue;
        if (const auto pool = pool_of_threads(job, crew))
            keep_worse(all[index].imbalance, unevenness_in(job, crew, *pool).imbalance);
    }
    for (const auto& [pool, index] : pools_of_processes(job)) {
        const Crew& crew = job.crews()[index];
        Delay delay = unevenness_in(job, crew, pool).imbalance;
        // These are elapsed seconds already, and the crew's will be weighted.
        delay.seconds /= crew.weight();
        keep_worse(all[index].imbalance, std::move(delay));
    }
    return all;
}

std::optional<Finding> worst_delay(const Job& job, const std::vector<Delay>& by_crew, const char* cause,
                                   double least_share) {
    const auto elapsed = [&](const Delay& delay) {
        return delay.seconds * job.crews()[&delay - by_crew.data()].weight();
    };
    const auto worst = std::ranges::max_element(by_crew, {}, elapsed);
    if (worst == by_crew.end()) return std::nullopt;
    double seconds = 0;
    size_t crews = 0;
    for (const Delay& delay : by_crew) {
        if (delay.seconds > 0 && delay.place == worst->place) seconds += elapsed(delay), ++crews;
    }
    if (!job.is_worth(seconds, least_share)) return std::nullopt;
    const std::string others = crews > 1 ? fmt::format(" The same goes for {}.",
                                                       analysis::counted(crews - 1, "other launch", "other launches"))
                                         : "";
    return Finding{cause, seconds, worst->place, worst->text + others, worst->advice, false, worst->scope};
}

}  // namespace strobo::findings

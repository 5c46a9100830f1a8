#include "offline/findings/delays.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "offline/analysis/labels.h"
#include "offline/symbols/jit_map.h"

namespace strobo::findings {
namespace {

using analysis::seconds_label;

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

std::string advice_on_imbalance(const Group& group, const char* members) {
    if (group.kind == Group::Kind::team)
        return "Give a static loop schedule(dynamic), or else split the costliest iterations, tasks or chains of "
               "tasks.";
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

/// Of the path that is most to blame.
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

}  // namespace

void keep_worse(Delay& delay, Delay other) {
    if (other.seconds > delay.seconds) delay = std::move(other);
}

std::string or_some_code(const std::string& culprit) { return culprit.empty() ? "code without a name" : culprit; }

std::string above_all_in(const std::string& culprit) { return culprit.empty() ? "" : ", above all in " + culprit; }

Delay delay_by(const Job& job, const Excess& excess, const SecondsByPath& all, const Words& words, const Lane* slowest,
               std::span<const Lane* const> lanes) {
    // Naming takes a while, and a large job has a team in every rank.
    if (excess.seconds < kLeastSeconds / 10) return {};
    auto culprit = job.stacks.culprit(excess.blame, all);
    // Only Python's frames have their lines in every reading.
    if (culprit && slowest != nullptr && job.profile.functions[culprit->function].interpreted)
        culprit->place = line_of_excess(job, culprit->function, *slowest, lanes).value_or(culprit->place);
    auto [text, advice] = words(culprit ? culprit->label() : "");
    return {excess.seconds, culprit ? std::optional(culprit->place) : std::nullopt, std::move(text), std::move(advice)};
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

}  // namespace strobo::findings

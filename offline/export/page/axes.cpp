#include "offline/export/page/axes.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "offline/analysis/lookup.h"
#include "offline/analysis/slices.h"
#include "offline/analysis/spread.h"
#include "offline/analysis/steps.h"
#include "offline/table/text.h"
#include "runtime/safe/format/schema.h"

namespace strobo::exports::page {
namespace {

using format::Slices;

constexpr size_t kMostThreadOwners = 4096;
constexpr size_t kMostOwnerColumns = 200'000;
constexpr size_t kFewestColumns = 4;

Owner owner_of_thread(const profile::Profile& profile, uint32_t thread) {
    const uint32_t process = profile.threads[thread].process;
    return {{thread}, profile.processes[process].step, profile.processes[process].rank, 0, process};
}

/// Ranks whole, the busiest other threads, and the rest as one.
std::vector<Owner> merged_owners(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    auto family = static_cast<uint32_t>(profile.processes.size());
    std::vector<Owner> owners;
    for (analysis::Owner& rank : analysis::ranks_of(selection))
        owners.push_back({std::move(rank.threads), rank.step, rank.id, 0, family++});
    std::vector<uint32_t> others = selection.threads();
    std::erase_if(others, [&](uint32_t id) { return profile.processes[profile.threads[id].process].rank; });
    std::ranges::stable_sort(others, std::greater{}, [&](uint32_t id) { return profile.threads[id].cpu_seconds; });
    const auto minor = others.begin() + static_cast<ptrdiff_t>(std::min(others.size(), kMostThreadOwners));
    std::sort(others.begin(), minor);
    for (const uint32_t thread : std::span(others.begin(), minor)) owners.push_back(owner_of_thread(profile, thread));
    if (minor != others.end()) owners.push_back({.threads = {minor, others.end()}, .family = family});
    return owners;
}

std::vector<Owner> owners_in(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<Owner> owners;
    if (selection.threads().size() > kMostThreadOwners) {
        owners = merged_owners(selection);
    } else {
        for (const uint32_t thread : selection.threads()) owners.push_back(owner_of_thread(profile, thread));
    }
    if (selection.filters().ranks.empty()) {
        for (const uint32_t step : selection.steps()) {
            for (const uint32_t rank : profile.run.steps[step].missing_ranks) owners.push_back({{}, step, rank});
        }
    }
    std::ranges::stable_sort(owners, {}, [&](const Owner& owner) {
        const profile::Thread* thread = owner.threads.size() == 1 ? &profile.threads[owner.threads[0]] : nullptr;
        return std::tuple(owner.step.value_or(UINT32_MAX), owner.rank, owner.family,
                          thread != nullptr ? thread->openmp_number.value_or(thread->main ? 0 : UINT32_MAX) : 0);
    });
    for (size_t at = 1; at < owners.size(); ++at)
        owners[at].group = owners[at - 1].group + (owners[at].step != owners[at - 1].step ? 1 : 0);
    return owners;
}

table::Interval seconds_of(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const analysis::Filters& filters = selection.filters();
    table::Interval seconds{0, profile.run.seconds};
    if (!filters.step.empty() && selection.knows_steps()) {
        const profile::Step& step = profile.run.steps[analysis::step_numbered(profile, filters.step)];
        seconds = {step.start, step.end};
    }
    if (!filters.time_range.empty()) {
        const table::Interval range = analysis::seconds_in(filters.time_range);
        seconds = {std::max(seconds.low, range.low), std::min(seconds.high, range.high)};
    }
    constexpr double kShortest = 0.001;
    const double latest = analysis::seconds_at_slice(Slices::kLast);
    seconds.low = std::clamp(seconds.low, 0.0, latest - 1);
    seconds.high = std::clamp(seconds.high, seconds.low + kShortest, latest);
    return seconds;
}

/// The ratios by which Tally::take_doubts_of widens a thread's intervals, for these threads together.
Json doubts_of(const profile::Profile& profile, std::span<const uint32_t> threads) {
    analysis::Tally sum;
    for (const uint32_t id : threads) {
        analysis::Tally all = analysis::Tally::of(profile.threads[id].cpu_seconds, 1);
        all.take_doubts_of(profile.threads[id]);
        sum += all;
    }
    if (sum.value <= 0) return nullptr;
    const auto ratio = [&](double part) { return std::round(1e5 * part / sum.value) / 1e5; };
    return Json::array(
        {ratio(sum.doubtful), ratio(sum.coarse), ratio(sum.coarse_samples), ratio(sum.queued), ratio(sum.signals)});
}

Json thread_data(const profile::Thread& thread, bool is_worker) {
    Json data = {{"id", thread.tid}, {"name", table::printable(thread.name)}};
    if (thread.openmp_number) data["openmp"] = *thread.openmp_number;
    if (thread.main) data["main"] = true;
    if (thread.helper) data["helper"] = true;
    if (is_worker) data["worker"] = true;
    return data;
}

}  // namespace

Axes::Axes(const analysis::Selection& selection) : owners_(owners_in(selection)) { choose_columns(selection); }

void Axes::choose_columns(const analysis::Selection& selection) {
    const table::Interval seconds = seconds_of(selection);
    const size_t most = std::max(kMostOwnerColumns / std::max<size_t>(owners_.size(), 1), kFewestColumns);
    // Slices double in width, so each lies wholly between two multiples of such a step.
    uint64_t step = std::max(Slices::kNarrowest, selection.profile().joined_slice_nanoseconds);
    for (;; step *= 2) {
        first_slices_ = {static_cast<uint16_t>(Slices::at(static_cast<uint64_t>(1e9 * seconds.low)))};
        edges_ = {seconds.low};
        columns_.clear();
        for (uint32_t slice = 0; analysis::seconds_at_slice(slice) < seconds.high; ++slice) {
            if (analysis::seconds_at_slice(slice) > seconds.low && Slices::start_of(slice) % step == 0) {
                first_slices_.push_back(slice);
                edges_.push_back(analysis::seconds_at_slice(slice));
            }
            columns_.push_back(first_slices_.size() - 1);
        }
        if (columns() <= most) break;
    }
    edges_.push_back(seconds.high);
    joins_slices_ = step > Slices::kNarrowest;
}

Json owners_data(const analysis::Selection& selection, const Axes& axes) {
    const profile::Profile& profile = selection.profile();
    std::set<uint32_t> workers;
    for (const analysis::Owner& worker : analysis::workers_of(selection)) workers.insert(worker.id);
    const bool has_whole_ranks = selection.threads().size() > kMostThreadOwners && !selection.steps().empty();
    std::map<std::string, size_t> host_indexes;
    Json hosts = Json::array();
    Json rows = Json::array();
    for (const Owner& owner : axes.owners()) {
        const auto or_null = [](std::optional<uint32_t> number) { return number ? Json(*number) : Json(); };
        Json row = Json::array({or_null(owner.step), or_null(owner.rank), owner.family});
        if (!owner.threads.empty()) {
            const profile::Thread& first = profile.threads[owner.threads.front()];
            const auto [host, is_new] = host_indexes.try_emplace(profile.processes[first.process].host, hosts.size());
            if (is_new) hosts.push_back(table::printable(host->first));
            row.push_back(host->second);
            row.push_back(doubts_of(profile, owner.threads));
            if (owner.threads.size() == 1 && !has_whole_ranks)
                row.push_back(thread_data(first, workers.contains(owner.threads.front())));
        }
        rows.push_back(std::move(row));
    }
    return {
        {"rows", std::move(rows)}, {"hosts", std::move(hosts)}, {"severalSteps", analysis::has_several_steps(profile)}};
}

}  // namespace strobo::exports::page

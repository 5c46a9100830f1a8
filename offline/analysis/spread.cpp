#include "offline/analysis/spread.h"

#include <algorithm>
#include <span>
#include <utility>

#include "offline/analysis/steps.h"

namespace strobo::analysis {
namespace {

/// Takes the owners that have some of the figure, in their order. The others count as 0 without being visited, so
/// that rare functions cost little.
class SpreadBuilder {
public:
    void add(uint32_t position, double value) {
        if (position > added_ && !first_skipped_) first_skipped_ = added_;
        if (added_ == 0 || is_clearly_below(value, spread_.min)) spread_.min = value, spread_.min_owner = position;
        if (added_ == 0 || is_clearly_below(spread_.max, value)) spread_.max = value, spread_.max_owner = position;
        sum_ += value;
        ++added_;
    }

    [[nodiscard]] bool empty() const { return added_ == 0; }
    [[nodiscard]] double sum() const { return sum_; }

    [[nodiscard]] Spread result(std::span<const Owner> owners) const {
        Spread spread = spread_;
        if (added_ < owners.size()) spread.min = 0, spread.min_owner = first_skipped_.value_or(added_);
        return {spread.min,
                sum_ / static_cast<double>(owners.size()),
                spread.max,
                owners[spread.min_owner].id,
                owners[spread.max_owner].id,
                owners.front().step};
    }

private:
    Spread spread_;
    double sum_ = 0;
    uint32_t added_ = 0;
    std::optional<uint32_t> first_skipped_;
};

/// The runs of neighbours that have the same step.
template <class Item, class StepOf>
std::vector<std::span<const Item>> split_by_step(const std::vector<Item>& items, const StepOf& step_of_item) {
    std::vector<std::span<const Item>> parts;
    for (auto first = items.begin(), end = first; first != items.end(); first = end) {
        while (end != items.end() && std::invoke(step_of_item, *end) == std::invoke(step_of_item, *first)) ++end;
        parts.emplace_back(first, end);
    }
    return parts;
}

/// Adds to `values`, and returns the groups that had none before.
std::vector<uint32_t> sum_by_group(const Selection& selection, const Owner& owner, profile::MetricId metric,
                                   const std::function<uint32_t(const Charge&)>& group_of,
                                   std::vector<std::optional<double>>& values) {
    std::vector<uint32_t> seen;
    selection.visit_own_charges(owner.threads, metric, [&](const Charge& charge) {
        const uint32_t group = group_of(charge);
        if (group >= values.size()) return;
        if (!values[group]) seen.push_back(group);
        values[group] = values[group].value_or(0) + charge.tally.value;
    });
    return seen;
}

void add_workers(const profile::Profile& profile, std::span<const uint32_t> threads, std::vector<Owner>& workers) {
    double busiest = 0;
    size_t in_teams = 0;
    for (const uint32_t id : threads) {
        busiest = std::max(busiest, profile.threads[id].cpu_seconds);
        in_teams += profile.threads[id].openmp_number ? 1 : 0;
    }
    // Below this, a thread only starts the others and waits for them.
    constexpr double kLeastWork = 0.02;
    for (const uint32_t id : threads) {
        const profile::Thread& thread = profile.threads[id];
        const bool works = !thread.helper && !thread.is_remainder() && thread.cpu_seconds >= kLeastWork * busiest;
        if (in_teams > 1 ? thread.openmp_number.has_value() : works)
            workers.push_back({id, {id}, step_of(profile, id)});
    }
}

}  // namespace

std::vector<Owner> ranks_of(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<Owner> ranks;
    for (const uint32_t thread : selection.threads()) {
        const profile::Process& process = profile.processes[profile.threads[thread].process];
        if (!process.rank) continue;
        if (ranks.empty() || ranks.back().id != *process.rank || ranks.back().step != process.step) {
            ranks.push_back({*process.rank, {}, process.step});
        }
        ranks.back().threads.push_back(thread);
    }
    return ranks;
}

std::vector<Owner> working_ranks_of(const Selection& selection) {
    std::vector<Owner> ranks = ranks_of(selection);
    for (Owner& rank : ranks)
        std::erase_if(rank.threads, [&](uint32_t id) { return selection.profile().threads[id].helper; });
    return ranks;
}

std::vector<Owner> workers_of(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<Owner> workers;
    for (const auto threads : split_by_step(selection.threads(), [&](uint32_t id) { return step_of(profile, id); })) {
        add_workers(profile, threads, workers);
    }
    return workers;
}

bool compares_ranks(const Selection& selection) {
    return !selection.filters().over_threads && ranks_of(selection).size() > selection.steps().size();
}

std::vector<Spread> spreads(const Selection& selection, const std::vector<Owner>& owners, profile::MetricId metric,
                            size_t groups, const std::function<uint32_t(const Charge&)>& group_of) {
    const auto steps = split_by_step(owners, &Owner::step);
    std::vector<Spread> chosen(groups, steps.empty() ? Spread{} : SpreadBuilder().result(steps.front()));
    std::vector<std::pair<bool, double>> merits(groups);
    std::vector<SpreadBuilder> builders(groups);
    std::vector<std::optional<double>> values(groups);
    for (const std::span<const Owner> peers : steps) {
        std::vector<uint32_t> seen_in_step;
        for (uint32_t position = 0; position < peers.size(); ++position) {
            for (const uint32_t group : sum_by_group(selection, peers[position], metric, group_of, values)) {
                if (builders[group].empty()) seen_in_step.push_back(group);
                builders[group].add(position, std::exchange(values[group], std::nullopt).value_or(0));
            }
        }
        for (const uint32_t group : seen_in_step) {
            const SpreadBuilder builder = std::exchange(builders[group], {});
            const std::pair merit(peers.size() > 1, builder.sum());
            if (merit > merits[group]) merits[group] = merit, chosen[group] = builder.result(peers);
        }
    }
    return chosen;
}

}  // namespace strobo::analysis

#include "offline/analysis/spread.h"

#include <algorithm>

namespace strobo::analysis {
namespace {

/// Hears only from the owners that have some of the figure, in their order, so that rare functions cost little.
class SpreadBuilder {
public:
    void add(uint32_t position, double value) {
        if (position > heard_ && !first_silent_) first_silent_ = heard_;
        if (heard_ == 0 || value < spread_.min) spread_.min = value, spread_.min_owner = position;
        if (heard_ == 0 || value > spread_.max) spread_.max = value, spread_.max_owner = position;
        sum_ += value;
        ++heard_;
    }

    [[nodiscard]] Spread result(const std::vector<Owner>& owners) const {
        if (owners.empty()) return {};
        Spread spread = spread_;
        if (heard_ < owners.size()) spread.min = 0, spread.min_owner = first_silent_.value_or(heard_);
        return {spread.min, sum_ / static_cast<double>(owners.size()), spread.max, owners[spread.min_owner].id,
                owners[spread.max_owner].id};
    }

private:
    Spread spread_;
    double sum_ = 0;
    uint32_t heard_ = 0;
    std::optional<uint32_t> first_silent_;
};

}  // namespace

std::vector<Owner> ranks_of(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::vector<Owner> ranks;
    for (const uint32_t thread : selection.threads()) {
        const auto rank = profile.processes[profile.threads[thread].process].rank;
        if (!rank) continue;
        if (ranks.empty() || ranks.back().id != *rank) ranks.push_back({*rank, {}});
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
    const auto& threads = selection.profile().threads;
    double busiest = 0;
    size_t in_teams = 0;
    for (const uint32_t id : selection.threads()) {
        busiest = std::max(busiest, threads[id].cpu_seconds);
        in_teams += threads[id].openmp_number ? 1 : 0;
    }
    // Below this, a thread only starts the others and waits for them.
    constexpr double kLeastWork = 0.02;
    std::vector<Owner> workers;
    for (const uint32_t id : selection.threads()) {
        const profile::Thread& thread = threads[id];
        const bool works = !thread.helper && thread.cpu_seconds >= kLeastWork * busiest;
        if (in_teams > 1 ? thread.openmp_number.has_value() : works) workers.push_back({id, {id}});
    }
    return workers;
}

bool compares_ranks(const Selection& selection) {
    return !selection.filters().over_threads && ranks_of(selection).size() > 1;
}

std::vector<Spread> spreads(const Selection& selection, const std::vector<Owner>& owners, profile::Metric metric,
                            size_t groups, const std::function<uint32_t(const Charge&)>& group_of) {
    std::vector<SpreadBuilder> builders(groups);
    std::vector<std::optional<double>> values(groups);
    std::vector<uint32_t> seen;
    for (uint32_t position = 0; position < owners.size(); ++position) {
        for (const uint32_t thread : owners[position].threads) {
            for (const Charge& charge : selection.charges(thread, metric, Stacks::as_recorded)) {
                const uint32_t group = group_of(charge);
                if (group >= groups) continue;
                if (!values[group]) seen.push_back(group);
                values[group] = values[group].value_or(0) + charge.tally.value;
            }
        }
        for (const uint32_t group : seen) {
            builders[group].add(position, values[group].value_or(0));
            values[group].reset();
        }
        seen.clear();
    }
    std::vector<Spread> all;
    all.reserve(groups);
    for (const SpreadBuilder& builder : builders) all.push_back(builder.result(owners));
    return all;
}

}  // namespace strobo::analysis

#include "offline/query/query.h"

#include <algorithm>

#include "offline/analysis/lookup.h"
#include "offline/analysis/loop_frames.h"
#include "offline/analysis/spread.h"

namespace strobo::query {
namespace {

void apply_filters(const analysis::Filters& filters, read::Needs& needs) {
    if (!filters.ranks.empty()) needs.selects_rank = analysis::rank_test(filters.ranks);
    if (!filters.threads.empty()) {
        needs.selects_thread = [list = filters.threads](const profile::Thread& thread) {
            return analysis::is_thread_listed(thread, list);
        };
    }
    if (!filters.time_range.empty()) {
        const table::Interval seconds = analysis::seconds_in(filters.time_range);
        needs.from = seconds.low;
        needs.to = seconds.high;
    }
    const bool names_one_rank = !filters.ranks.empty() && filters.ranks.find_first_of(",-") == std::string::npos;
    needs.compares_threads_of_ranks = filters.over_threads || names_one_rank;
}

/// Analysis turns to a rank's threads where the selection has no second rank to compare it with.
bool compares_threads_of_a_rank(const analysis::Selection& selection) {
    if (analysis::compares_ranks(selection)) return false;
    return std::ranges::any_of(analysis::ranks_of(selection), [](const auto& rank) { return rank.threads.size() > 1; });
}

}  // namespace

analysis::Selection select(const std::filesystem::path& path, const analysis::Filters& filters, read::Options options,
                           const std::string& label) {
    options.inlined = !filters.fold_inlined;
    if (filters.loops) options.addresses = options.lines = true;
    apply_filters(filters, options.needs);
    // A pipe can't be read a second time.
    std::error_code absent;
    if (std::filesystem::is_other(path, absent)) options.needs.compares_threads_of_ranks = true;

    const auto read_selection = [&] {
        profile::Profile profile = read::load(path, options);
        try {
            if (filters.loops) analysis::add_loop_frames(profile);
            return analysis::Selection(std::move(profile), filters);
        } catch (const std::runtime_error& error) {
            if (label.empty()) throw;
            throw std::runtime_error(label + ": " + error.what());
        }
    };
    if (!options.needs.compares_threads_of_ranks) {
        analysis::Selection selection = read_selection();
        if (options.needs.time == read::Needs::Time::slices || !compares_threads_of_a_rank(selection)) return selection;
        options.needs.compares_threads_of_ranks = true;
    }
    return read_selection();
}

}  // namespace strobo::query

#include "offline/analysis/messages.h"

#include <algorithm>
#include <map>
#include <span>

#include "offline/analysis/spread.h"
#include "offline/analysis/summary.h"
#include "runtime/safe/format/message_labels.h"

namespace strobo::analysis {
namespace {

using format::PeerGroup;

/// Missing if the charge has no label of that kind.
std::optional<uint32_t> label_number(const Selection& selection, const Charge& charge, profile::Label::Kind kind) {
    const std::vector<profile::Label>& labels = selection.profile().labels;
    if (charge.label == 0 || labels[charge.label].kind != kind) return std::nullopt;
    return labels[charge.label].number;
}

/// `ranks` are those of one step.
std::optional<RankMatrix> matrix_of(const Selection& selection, std::span<const Owner> ranks,
                                    profile::MetricId between_ranks) {
    const profile::Profile& profile = selection.profile();
    const auto sent = metric_of(profile, Amount::sent_bytes);
    const std::optional<uint32_t> step = ranks.front().step;
    const auto job_size = step && *step < profile.run.steps.size() ? profile.run.steps[*step].job_size : std::nullopt;
    uint64_t size = std::max<uint64_t>(job_size.value_or(0), ranks.back().id + uint64_t{1});
    uint32_t shift = 0;
    // By the first rank of each end, since the groups are known only when all ranks have been seen.
    std::map<std::pair<uint64_t, uint64_t>, double> by_ends;
    std::vector<uint32_t> measured;
    double unpaired = 0;
    for (const Owner& rank : ranks) {
        const auto has_pairs = [&](uint32_t thread) {
            return profile.threads[thread].total(between_ranks).has_value();
        };
        if (std::ranges::none_of(rank.threads, has_pairs)) continue;
        measured.push_back(rank.id);
        if (sent) unpaired += selection.figure_of(rank.threads, *sent).value;
        selection.visit_own_charges(rank.threads, between_ranks, [&](const Charge& charge) {
            const auto number = label_number(selection, charge, profile::Label::Kind::peer);
            if (!number) return;
            const PeerGroup peer = PeerGroup::of(*number);
            const uint64_t theirs = uint64_t{peer.index} << peer.shift;
            const uint64_t ours = rank.id >> peer.shift << peer.shift;
            by_ends[peer.is_source ? std::pair(theirs, ours) : std::pair(ours, theirs)] += charge.tally.value;
            if (!peer.is_source) unpaired -= charge.tally.value;
            size = std::max(size, theirs + 1);
            shift = std::max(shift, peer.shift);
        });
    }
    if (measured.empty() || size > INT32_MAX) return std::nullopt;

    RankMatrix matrix{.step = step, .ranks = static_cast<uint32_t>(size), .unpaired_bytes = std::max(unpaired, 0.0)};
    shift = std::max(shift, PeerGroup::shift_for(matrix.ranks));
    matrix.width = 1U << shift;
    std::map<std::pair<uint32_t, uint32_t>, double> by_groups;
    for (const auto& [ends, bytes] : by_ends) by_groups[{ends.first >> shift, ends.second >> shift}] += bytes;
    for (const auto& [groups, bytes] : by_groups) {
        matrix.pairs.push_back({groups.first, groups.second, bytes});
        matrix.paired_bytes += bytes;
    }
    for (uint64_t first = 0; first < size; first += matrix.width) {
        const uint64_t end = std::min(first + matrix.width, size);
        const auto present = std::ranges::lower_bound(measured, end) - std::ranges::lower_bound(measured, first);
        matrix.is_measured.push_back(static_cast<uint64_t>(present) == end - first);
    }
    return matrix;
}

}  // namespace

void Messages::add(Amount amount, double value) {
    (amount == Amount::mpi_calls    ? calls
     : amount == Amount::sends      ? sends
     : amount == Amount::sent_bytes ? sent_bytes
     : amount == Amount::receives   ? receives
                                    : received_bytes) += value;
}

std::vector<MessageSize> message_sizes(const Selection& shown) {
    const Selection selection = shown.as_recorded();
    struct OfClass {
        Messages messages;
        std::map<profile::FunctionId, double> by_caller;
    };
    std::map<uint32_t, OfClass> by_class;
    for (const uint32_t thread : selection.threads()) {
        visit_messages(selection, thread, [&](Amount amount, const Charge& charge) {
            const auto number = label_number(selection, charge, profile::Label::Kind::message_size);
            if (!number || amount == Amount::mpi_calls) return;
            OfClass& sums = by_class[*number];
            sums.messages.add(amount, charge.tally.value);
            const profile::NodeId caller = caller_of_mpi_call(selection, charge.node);
            if (caller >= profile::Node::kFirst && (amount == Amount::sends || amount == Amount::receives))
                sums.by_caller[selection.function_of(caller)] += charge.tally.value;
        });
    }
    std::vector<MessageSize> sizes;
    for (const auto& [number, sums] : by_class) {
        const format::SizeClass size_class{number};
        MessageSize& size = sizes.emplace_back(MessageSize{size_class.least(), size_class.most(), sums.messages});
        const auto most = std::ranges::max_element(sums.by_caller, {}, [](const auto& entry) { return entry.second; });
        if (most != sums.by_caller.end()) size.main_caller = most->first;
    }
    return sizes;
}

std::vector<RankMatrix> rank_matrices(const Selection& selection) {
    const auto between_ranks = metric_of(selection.profile(), Amount::pair_bytes);
    if (!between_ranks) return {};
    const std::vector<Owner> ranks = ranks_of(selection);
    std::vector<RankMatrix> matrices;
    for (auto first = ranks.begin(); first != ranks.end();) {
        const auto end = std::find_if(first, ranks.end(), [&](const Owner& rank) { return rank.step != first->step; });
        if (auto matrix = matrix_of(selection, {first, end}, *between_ranks)) matrices.push_back(std::move(*matrix));
        first = end;
    }
    return matrices;
}

bool can_filter_pairs(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const auto between_ranks = metric_of(profile, Amount::pair_bytes);
    if (!between_ranks || (selection.filters().function.empty() && selection.filters().module.empty())) return true;
    return std::ranges::none_of(selection.threads(), [&](uint32_t thread) {
        return std::ranges::any_of(profile.threads[thread].costs, [&](const profile::Cost& cost) {
            return cost.metric == *between_ranks && cost.activity != profile::kMpi;
        });
    });
}

}  // namespace strobo::analysis

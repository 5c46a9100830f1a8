#pragma once
// What `strobo run --messages` counted: messages by their size, and bytes by their pair of ranks.

#include <array>
#include <optional>
#include <vector>

#include "offline/analysis/amounts.h"
#include "offline/analysis/selection.h"

namespace strobo::analysis {

constexpr std::array kAmountsOfMessages = {Amount::mpi_calls, Amount::sends, Amount::sent_bytes, Amount::receives,
                                           Amount::received_bytes};

/// Those amounts. A message counts at both of its ends.
struct Messages {
    double calls = 0, sends = 0, sent_bytes = 0, receives = 0, received_bytes = 0;

    void add(Amount amount, double value);
    [[nodiscard]] double count() const { return sends + receives; }
    [[nodiscard]] double bytes() const { return sent_bytes + received_bytes; }
};

/// Calls `visit(amount, charge)` for the thread's charges of those amounts.
template <class Visit>
void visit_messages(const Selection& selection, uint32_t thread, const Visit& visit) {
    for (const Amount amount : kAmountsOfMessages) {
        const auto metric = metric_of(selection.profile(), amount);
        if (!metric) continue;
        for (const Charge& charge : selection.charges(thread, *metric)) visit(amount, charge);
    }
}

struct MessageSize {
    uint64_t least = 0, most = 0;  ///< In bytes.
    Messages messages;
    std::optional<profile::FunctionId> main_caller;  ///< The one that has most of them.
};

/// The sizes that occur, from the smallest.
std::vector<MessageSize> message_sizes(const Selection& selection);

struct RankPair {
    uint32_t from = 0, to = 0;  ///< Groups of ranks.
    double bytes = 0;
};

/// One step's ranks, in at most format::PeerGroup::kMostGroups groups of neighbours.
struct RankMatrix {
    std::optional<uint32_t> step;
    uint32_t ranks = 0;
    uint32_t width = 1;             ///< The ranks in a group.
    std::vector<bool> is_measured;  ///< By group: whether all its ranks are selected, and have recorded pairs.
    std::vector<RankPair> pairs;    ///< Those that have any bytes.
    double paired_bytes = 0;
    double unpaired_bytes = 0;  ///< Sent to no one rank of the step, as in MPI_Allreduce.
};

/// One for each selected step that has recorded pairs.
std::vector<RankMatrix> rank_matrices(const Selection& selection);
/// False if a filter picks code, and the job was too large for its pairs to have stacks.
bool can_filter_pairs(const Selection& selection);

}  // namespace strobo::analysis

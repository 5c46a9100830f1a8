// Time in MPI that goes to the number of messages, and not to their bytes. It needs `strobo run --messages`.

#include <fmt/core.h>
#include <cmath>

#include "offline/analysis/labels.h"
#include "offline/analysis/messages.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"
#include "offline/table/formats.h"

namespace strobo::findings {
namespace {

/// Of one stack of the user's functions, so that MPI_Waitall's time is judged with the sends that it waits for.
struct Exchange {
    analysis::Messages messages;
    double seconds = 0;

    /// A small message that takes long was waiting for its sender, and combining messages would not help.
    [[nodiscard]] bool is_of_small_messages() const {
        const double count = messages.count();
        return count > 0 && messages.bytes() <= kLargestSmallMessage * count && seconds <= kLongestSmallMessage * count;
    }
};

struct Exchanges {
    std::map<PathId, Exchange> by_path;
    Exchange all;
    std::map<profile::NodeId, double> seconds_by_node;
};

Exchanges exchanges_of(const Job& job) {
    Exchanges found;
    for (const uint32_t thread : job.selection.threads()) {
        analysis::visit_messages(job.selection, thread, [&](analysis::Amount amount, const analysis::Charge& charge) {
            found.by_path[job.stacks[charge.node].path].messages.add(amount, charge.tally.value);
            found.all.messages.add(amount, charge.tally.value);
        });
        for (const analysis::Charge& charge : job.selection.charges(thread, profile::kWallTime)) {
            if (job.stacks[charge.node].mpi_call != MpiCallKind::transfer) continue;
            found.by_path[job.stacks[charge.node].path].seconds += charge.tally.value;
            found.all.seconds += charge.tally.value;
            found.seconds_by_node[charge.node] += charge.tally.value;
        }
    }
    return found;
}

const char* advice_on_small_messages(std::string_view call) {
    if (call.find("educe") != std::string_view::npos)
        return "Put several values into an array, and reduce them in one call.";
    return "Pack the small messages for one rank into one buffer, and send that in a single call.";
}

}  // namespace

std::optional<Finding> small_messages(const Job& job) {
    if (!analysis::metric_of(job.profile, analysis::Amount::sent_bytes)) return std::nullopt;
    // That rule has set aside the waits that uneven work and shared CPUs explain.
    const std::optional<Finding> transfers = communication(job);
    if (!transfers || !transfers->seconds) return std::nullopt;

    const Exchanges exchanges = exchanges_of(job);
    CostlyCode small;
    for (const auto& [node, seconds] : exchanges.seconds_by_node) {
        // A function that only waits for sends has no messages of its own.
        const Exchange& own = exchanges.by_path.at(job.stacks[node].path);
        if (!(own.messages.count() > 0 ? own : exchanges.all).is_of_small_messages()) continue;
        small.by_node[node] = seconds;
        small.seconds += seconds;
    }
    const double share = small.seconds / exchanges.all.seconds;
    if (small.by_node.empty() || share < kLeastSmallMessageShare) return std::nullopt;

    analysis::Messages messages;
    for (const auto& [path, exchange] : exchanges.by_path) {
        if (!exchange.is_of_small_messages()) continue;
        messages.sends += exchange.messages.sends;
        messages.receives += exchange.messages.receives;
        messages.sent_bytes += exchange.messages.sent_bytes;
        messages.received_bytes += exchange.messages.received_bytes;
    }
    if (messages.count() == 0) return std::nullopt;
    const std::vector<Place> callers = small.callers(job);
    const std::string call = small.main_entry(job);
    return Finding{"small-messages", *transfers->seconds * share, first_of(callers),
                   fmt::format("{} of {} on average take {} of the time in transfers, above all in {}{}.",
                               analysis::counted(std::lround(std::max(messages.sends, messages.receives)), "message"),
                               table::cell_text(messages.bytes() / messages.count(), table::Unit::bytes),
                               analysis::percent_label(share), call, from_callers(callers)),
                   advice_on_small_messages(call)};
}

}  // namespace strobo::findings

#pragma once

#include "offline/profile/builder.h"
#include "runtime/safe/format/amounts.h"
#include "runtime/safe/format/message_labels.h"
#include "tests/end_to_end/export/made_up_profiles.h"

namespace strobo::test {

/// solver_job, in which each rank sends 1 MiB to the next, 1 KiB to rank 0, and 256 bytes to no one rank. Rank 2 was
/// run without --messages.
inline profile::Profile job_with_messages(uint32_t ranks) {
    profile::Profile job = solver_job(ranks);
    profile::Builder builder(job);
    const auto metric = [&](format::Amount amount) {
        return builder.metric({.name = format::traits_of(amount).name,
                               .unit = profile::Unit::bytes,
                               .source = profile::Metric::Source::stacks,
                               .on_request = true});
    };
    const profile::MetricId sent = metric(format::Amount::sent_bytes);
    const profile::MetricId paired = metric(format::Amount::pair_bytes);
    const uint32_t shift = format::PeerGroup::shift_for(ranks);
    for (uint32_t rank = 0; rank < ranks; ++rank) {
        profile::Thread& thread = job.threads[rank];
        thread.totals.resize(job.metrics.size());
        const auto add = [&](profile::MetricId id, double bytes, profile::LabelId label) {
            thread.costs.push_back({.node = profile::Node::kFirst, .value = bytes, .metric = id});
            thread.costs.back().label = label;
            thread.totals[id] = thread.totals[id].value_or(0) + bytes;
        };
        const auto to = [&](uint32_t peer) {
            return builder.label({profile::Label::Kind::peer, format::PeerGroup{peer >> shift, shift}.number()});
        };
        if (rank == 2) continue;
        add(paired, 1 << 20, to((rank + 1) % ranks));
        add(paired, 1 << 10, to(0));
        add(sent, (1 << 20) + (1 << 10) + 256, 0);
    }
    return job;
}

}  // namespace strobo::test

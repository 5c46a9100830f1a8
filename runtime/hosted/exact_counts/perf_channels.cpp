#include "runtime/hosted/exact_counts/perf_channels.h"

#include "runtime/safe/perf/access.h"

namespace strobo::exact {
namespace {

using events::EventError;

EventError refused(int error, const perf::Encoding& encoding, perf::Modes modes, bool node_wide) {
    using Cause = perf::Refusal::Cause;
    const perf::Refusal refusal = perf::explain_refusal(error, encoding, modes, node_wide);
    const bool forbidden = refusal.cause == Cause::paranoid || refusal.cause == Cause::filter;
    return {forbidden ? EventError::Kind::forbidden : EventError::Kind::unavailable,
            std::string(refusal.reason) + "; " + refusal.remedy};
}

}  // namespace

std::optional<EventError> PerfChannels::add(size_t index, const events::Event& event, const Target& target) {
    const size_t before = size();
    for (size_t term = 0; term < event.terms.size(); term++) {
        auto error = add_term({index, term, event.terms[term].weight}, event.terms[term], target);
        if (!error) continue;
        channels_.resize(before);
        counters_.resize(before);
        return error;
    }
    return std::nullopt;
}

std::optional<EventError> PerfChannels::add_term(const Channel& model, const events::Term& term, const Target& target) {
    Channel channel = model;
    if (!term.parts.front().cpus.empty()) {
        channel.uncore = true;
        for (const events::Part& part : term.parts) {
            channel.box = part.pmu;
            for (const int cpu : part.cpus) {
                channel.cpu = cpu;
                const int error = open(channel, part.encoding, {Target::Kind::cpus, perf::Modes::both});
                if (error != 0) return refused(error, part.encoding, perf::Modes::both, true);
            }
        }
        return std::nullopt;
    }
    if (target.kind != Target::Kind::cpus) {
        channel.partial = term.partial;
        for (const events::Part& part : term.parts) {
            const int error = open(channel, part.encoding, target);
            if (error != 0) return refused(error, part.encoding, target.modes, false);
        }
        return std::nullopt;
    }
    // Of a hybrid CPU's parts, only that of its own kind opens on each CPU.
    const size_t before = size();
    int error = 0;
    for (const int cpu : target.cpus) {
        channel.cpu = cpu;
        for (const events::Part& part : term.parts) {
            error = open(channel, part.encoding, target);
            if (error == 0) break;
        }
        const bool other_kind_of_core = term.partial && (error == ENOENT || error == EINVAL);
        if (error != 0 && !other_kind_of_core) return refused(error, term.parts.front().encoding, target.modes, true);
    }
    if (size() == before) return refused(error, term.parts.front().encoding, target.modes, true);
    return std::nullopt;
}

int PerfChannels::open(Channel channel, const perf::Encoding& encoding, const Target& target) {
    const bool own = target.kind == Target::Kind::this_thread;
    perf_event_attr attributes =
        own ? perf::thread_attributes_for(encoding, target.modes) : perf::attributes_for(encoding, target.modes);
    if (target.kind == Target::Kind::program) attributes.inherit = attributes.disabled = attributes.enable_on_exec = 1;
    perf::Counter counter(attributes, target.kind == Target::Kind::cpus ? -1 : target.pid, channel.cpu);
    if (counter.error() != 0) return counter.error();
    if (own && encoding.on_core) counter.allow_user_reads();
    channels_.push_back(std::move(channel));
    counters_.push_back(std::move(counter));
    return 0;
}

void PerfChannels::forget_pages() noexcept {
    for (perf::Counter& counter : counters_) counter.forget_page();
}

}  // namespace strobo::exact

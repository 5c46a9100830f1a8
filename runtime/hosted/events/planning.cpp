#include "runtime/hosted/events/planning.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "runtime/hosted/events/catalog.h"
#include "runtime/hosted/events/precision.h"
#include "runtime/hosted/metrics/metric.h"
#include "runtime/safe/perf/counter.h"

namespace strobo::events {
namespace {

using perf::Plan;

[[noreturn]] void refuse_plan(const std::string& text) { throw EventError(EventError::Kind::unavailable, text); }

bool can_overflow(const perf::Encoding& encoding) {
    if (encoding.type != PERF_TYPE_SOFTWARE) return encoding.on_core;
    return encoding.config == PERF_COUNT_SW_PAGE_FAULTS || encoding.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
           encoding.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
}

std::span<Plan::Counter> counters_of(Plan& plan, size_t source) {
    return {plan.counters + plan.sources[source].first_counter, plan.sources[source].counter_count};
}

size_t source_for(Plan& plan, const Term& term, perf::Usage usage) {
    std::vector<perf::Encoding> encodings;
    for (const Part& part : term.parts) {
        if (usage == perf::Usage::none) encodings.push_back(part.encoding);
        // This counter only shows where faults happen, which takes no privilege.
        if (usage != perf::Usage::none && can_overflow(part.encoding)) {
            encodings.push_back({part.encoding.type, part.encoding.config});
        }
    }
    for (size_t source = 0; source < plan.source_count; ++source) {
        if (plan.sources[source].usage == usage &&
            std::ranges::equal(counters_of(plan, source), encodings, {}, &Plan::Counter::encoding)) {
            return source;
        }
    }
    if (plan.counter_count + encodings.size() > Plan::kMaxCounters || plan.source_count == Plan::kMaxCounters) {
        refuse_plan("these events need more than 64 counters on each thread. Count some of them in another run");
    }
    plan.sources[plan.source_count] = {usage, term.partial, static_cast<uint8_t>(plan.counter_count),
                                       static_cast<uint8_t>(encodings.size())};
    for (const perf::Encoding& encoding : encodings) {
        plan.counters[plan.counter_count] = {encoding, static_cast<uint8_t>(plan.counter_count), false};
        ++plan.counter_count;
    }
    return plan.source_count++;
}

void add_column(Plan& plan, const Event& event) {
    if (event.name.size() > Plan::kMaxNameLength) {
        refuse_plan("the name " + in_quotes(event.name) + " has over 127 characters. Give it a label with name=");
    }
    event.name.copy(plan.names[plan.column_count], Plan::kMaxNameLength);
    // Overflows of a difference's terms would give functions negative counts.
    const bool is_sum = std::ranges::all_of(event.terms, [](const Term& term) { return term.weight > 0; });
    for (const Term& term : event.terms) {
        if (term.weight != std::round(term.weight) || std::abs(term.weight) > INT32_MAX) {
            refuse_plan(in_quotes(event.name) + " is not a whole count. Use 'strobo stat' for it");
        }
        if (plan.term_count == Plan::kMaxTerms) refuse_plan("these events have over 128 terms. Count fewer at once");
        const size_t source = source_for(plan, term, event.usage);
        plan.terms[plan.term_count++] = {static_cast<uint8_t>(plan.column_count), static_cast<uint8_t>(source),
                                         static_cast<int32_t>(term.weight)};
        for (Plan::Counter& counter : counters_of(plan, source)) {
            counter.overflows = counter.overflows || (is_sum && can_overflow(counter.encoding));
        }
    }
    ++plan.column_count;
}

// That a group opens is not enough: it may never get its counters, as when the NMI watchdog holds one.
bool runs_as_group(const Plan& plan, const std::set<size_t>& members, bool hybrid) {
    std::vector<perf::Counter> group;
    for (const size_t member : members) {
        group.emplace_back(perf::thread_attributes_for(plan.counters[member].encoding), 0, -1,
                           group.empty() ? -1 : group.front().descriptor());
        if (group.back().error() != 0) return false;
    }
    const auto before = group.back().read();
    const auto after = group.back().read();
    if (!before || !after) return false;
    // On a hybrid CPU this thread may be on the other kind of core, so leave room instead.
    constexpr size_t kSafeGroup = 4;
    return after->running > before->running || (hybrid && members.size() <= kSafeGroup);
}

/// Puts the counters of these columns in one group for each kind of core, with those they are already grouped with.
void try_to_group(Plan& plan, const std::set<size_t>& columns, size_t kinds_of_core) {
    for (size_t kind = 0; kind < kinds_of_core; ++kind) {
        std::set<size_t> leaders;
        for (const Plan::Term& term : std::span(plan.terms, plan.term_count)) {
            const std::span<Plan::Counter> own = counters_of(plan, term.source);
            if (columns.contains(term.column) && own.size() == kinds_of_core && own[kind].encoding.on_core) {
                leaders.insert(own[kind].leader);
            }
        }
        std::set<size_t> members;
        for (size_t index = 0; index < plan.counter_count; ++index) {
            if (leaders.contains(plan.counters[index].leader)) members.insert(index);
        }
        if (leaders.size() < 2 || !runs_as_group(plan, members, kinds_of_core > 1)) continue;
        for (const size_t member : members) plan.counters[member].leader = static_cast<uint8_t>(*members.begin());
    }
}

// Multiplexing then counts the terms of an event, the events in braces and the operands of a ratio over the same
// stretches of the run.
void group_operands(Plan& plan, const std::map<size_t, std::set<size_t>>& columns_by_braces) {
    const size_t kinds_of_core = perf::core_pmus().count;
    for (size_t column = 0; column < plan.column_count; ++column) try_to_group(plan, {column}, kinds_of_core);
    for (const auto& [number, columns] : columns_by_braces) try_to_group(plan, columns, kinds_of_core);
    const std::vector<std::string> names(plan.names, plan.names + plan.column_count);
    for (const metrics::Metric& metric : metrics::builtin_metrics(names)) {
        std::set<size_t> columns;
        for (const metrics::Metric::Step& step : metric.steps) {
            if (step.kind == metrics::Metric::Step::Kind::event) columns.insert(step.event);
        }
        try_to_group(plan, columns, kinds_of_core);
    }
}

/// An event whose precision the CPU can't give would fail to open for sampling, and so lose its overflows altogether.
void settle_precision(Plan& plan, Event& event) {
    const auto opens = [](const perf_event_attr& attributes) { return perf::Counter(attributes).error() == 0; };
    bool lost = false;
    for (Term& term : event.terms) {
        for (Part& part : term.parts) {
            if (!part.encoding.on_core || part.encoding.precise == 0) continue;
            part.encoding.precise = usable_precision(part.encoding, opens);
            lost = lost || part.encoding.precise == 0;
        }
    }
    if (!lost || plan.note[0] != '\0') return;
    const std::string note =
        event.name + " is placed by ordinary overflows: this CPU's counters can't sample it precisely";
    note.copy(plan.note, Plan::kMaxNoteLength);
}

std::optional<EventError> refusal_of_part(const Event& event, const Part& part, perf::Modes usual) {
    const bool node_wide = !part.cpus.empty();
    const perf::Counter trial(perf::attributes_for(part.encoding, usual), node_wide ? -1 : 0,
                              node_wide ? part.cpus.front() : -1);
    if (trial.error() == 0) return std::nullopt;
    return EventError(event.name, perf::explain_refusal(trial.error(), part.encoding, usual, node_wide));
}

}  // namespace

std::optional<EventError> refusal_of(const Event& event, perf::Modes usual) {
    if (event.usage != perf::Usage::none) return std::nullopt;
    for (const Term& term : event.terms) {
        for (const Part& part : term.parts) {
            if (auto refusal = refusal_of_part(event, part, usual)) return refusal;
            if (!part.cpus.empty()) break;  // The other boxes are alike.
        }
    }
    return std::nullopt;
}

std::string plan_for_collector(std::string_view list) {
    const auto plan = std::make_unique<Plan>();
    std::map<size_t, std::set<size_t>> columns_by_braces;
    for (Event& event : Catalog().resolve_all(parse_event_list(list))) {
        const perf::Encoding& first = event.terms.front().parts.front().encoding;
        if (event.node_wide() || (!first.on_core && event.terms.front().parts.size() > 1)) {
            refuse_plan(in_quotes(event.name) + " counts a whole socket, not a thread. Use 'strobo stat' for it");
        }
        const std::optional<EventError> refusal = refusal_of(event);
        if (refusal && !event.optional) throw EventError(*refusal);
        if (refusal) continue;
        settle_precision(*plan, event);
        if (event.group != 0) columns_by_braces[event.group].insert(plan->column_count);
        add_column(*plan, event);
    }
    group_operands(*plan, columns_by_braces);
    std::string text(Plan::kMaxTextLength, '\0');
    text.resize(perf::write_plan(*plan, list, std::span<char, Plan::kMaxTextLength>(text.data(), text.size())));
    return text;
}

}  // namespace strobo::events

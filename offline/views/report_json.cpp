#include "offline/views/report_json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "offline/analysis/last_places.h"
#include "offline/analysis/units.h"
#include "offline/table/formats.h"
#include "offline/views/memory_json.h"

namespace strobo::views {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

Json steps_json(const profile::Run& run) {
    Json steps = Json::array();
    for (const profile::Step& step : run.steps) {
        steps.push_back(
            {{"command", step.command}, {"job_size", or_null(step.job_size)}, {"missing_ranks", step.missing_ranks}});
    }
    return steps;
}

Json hosts_json(const profile::Run& run) {
    const auto if_known = [](const profile::CpuList& list) { return list.empty() ? Json() : Json(list); };
    Json hosts = Json::array();
    for (const profile::Host& host : run.hosts) {
        hosts.push_back({{"name", host.name},
                         {"online_cpus", host.online_cpus},
                         {"cpuset", if_known(host.cpuset)},
                         {"cores", host.cores},
                         {"cpu_quota", or_null(host.cpu_quota)},
                         {"memory_bytes", or_null(host.memory_bytes)},
                         {"memory_limit_bytes", or_null(host.memory_limit)}});
    }
    return hosts;
}

Json variables_json(const profile::Run& run) {
    Json variables = Json::object();
    for (const std::string& entry : run.variables) {
        const size_t sign = entry.find('=');
        variables[entry.substr(0, sign)] = entry.substr(sign + 1);
    }
    return variables;
}

Json last_places_json(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    Json places = Json::array();
    for (const analysis::ThreadsAtPlace& place : analysis::last_places(selection)) {
        Json stack = Json::array();
        for (profile::NodeId node = place.node; node >= profile::Node::kFirst; node = profile.nodes[node].parent)
            stack.push_back(profile.function_at(node).name);
        Json threads = Json::array();
        for (const uint32_t id : place.threads) {
            const profile::Thread& thread = profile.threads[id];
            threads.push_back({{"rank", or_null(profile.processes[thread.process].rank)}, {"tid", thread.tid}});
        }
        places.push_back({{"waiting", place.waiting}, {"since", place.since}, {"stack", stack}, {"threads", threads}});
    }
    return places;
}

Json run_json(const analysis::Selection& selection) {
    const profile::Run& run = selection.profile().run;
    constexpr double kNanosecond = 1e-9;
    return {{"name", run.name},
            {"command", run.command},
            {"start_time", static_cast<double>(run.start_time) * kNanosecond},
            {"seconds", run.seconds},
            {"seconds_is_lower_bound", analysis::length_is_lower_bound(selection)},
            {"cpu_model", run.cpu_model},
            {"launcher", run.launcher.empty() ? Json() : Json(run.launcher)},
            {"job_size", or_null(run.job_size)},
            {"missing_ranks", run.missing_ranks},
            {"steps", steps_json(run)},
            {"source", run.source},
            {"rate", run.rate},
            {"other_runs", run.other_runs},
            {"hosts", hosts_json(run)},
            {"variables", variables_json(run)}};
}

Json event_details(const profile::Metric& event) {
    const bool has_stacks = event.source == profile::Metric::Source::stacks;
    return {{"attribution", has_stacks        ? "stacks"
                            : event.by_deltas ? "deltas"
                                              : "overflows"},
            {"counted_share", event.counted_share},
            {"unit", analysis::style_of(event).name},
            {"combine", analysis::combine_name(event)}};
}

void add_event_totals(const Subject& subject, Json& totals) {
    Json counts = Json::object();
    Json details = Json::object();
    Json derived = Json::object();
    std::vector<metrics::Operand> operands;
    for (const profile::MetricId id : subject.selection.profile().events())
        operands.push_back({subject.summary.events[id]});
    for (const profile::MetricId id : subject.selection.events()) {
        const profile::Metric& event = subject.selection.about(id);
        const std::optional<double> count = subject.summary.events[id];
        const bool whole = analysis::style_of(event).amounts_per_unit == 1;
        counts[analysis::key_of(event)] = count && whole ? Json(std::llround(*count)) : or_null(count);
        details[analysis::key_of(event)] = count ? event_details(event) : Json();
    }
    for (const metrics::Metric& metric : subject.derived) {
        derived[metric.key] = or_null(metric.evaluate(operands, {subject.summary.time.value}));
    }
    totals["events"] = counts;
    totals["event_details"] = details;
    totals["metrics"] = derived;
}

Json totals_json(const Subject& subject) {
    const analysis::Summary& summary = subject.summary;
    Json totals = {{"samples", std::llround(summary.cpu.samples)},
                   {"cpu_seconds", summary.cpu.value},
                   {"doubtful_cpu_seconds", summary.cpu.doubtful},
                   {"processes", summary.processes},
                   {"threads", summary.threads},
                   {"ranks", summary.ranks},
                   {"hosts", summary.hosts},
                   {"complete_stack_share", or_null(summary.complete_stack_share)},
                   {"kernel_cpu_seconds", summary.kernel_cpu_seconds},
                   {"accounted_share", or_null(summary.accounted_share)},
                   {"achieved_rate", or_null(summary.achieved_rate)},
                   {"overhead_seconds", summary.overhead_seconds},
                   {"calibrated_overhead_seconds", summary.calibrated_overhead_seconds},
                   {"paused_seconds", summary.paused_seconds},
                   {"off_cpu_seconds", summary.off_cpu_seconds},
                   {"helper_sleep_seconds", summary.helper_sleep_seconds},
                   {"lost_samples", summary.lost_samples},
                   {"lost_seconds", summary.lost_seconds},
                   {"unfinished_processes", summary.unfinished_processes}};
    for (const analysis::ActivityTime& activity : summary.activities)
        totals["activity"][activity.name] = activity.seconds;
    add_event_totals(subject, totals);
    return totals;
}

Json imbalance_json(const profile::Profile& profile, const analysis::Imbalance& imbalance) {
    const std::string owner = imbalance.over_ranks ? "rank" : "thread";
    const auto id_of = [&](uint32_t id) {
        return imbalance.over_ranks ? id
                                    : analysis::telling_openmp_number(profile, id).value_or(profile.threads[id].tid);
    };
    const auto spread_json = [&](const analysis::Spread& spread) {
        return Json{{"min", spread.min},
                    {"mean", spread.mean},
                    {"max", spread.max},
                    {"min_" + owner, id_of(spread.min_owner)},
                    {"max_" + owner, id_of(spread.max_owner)}};
    };
    return {{"over", owner + "s"},
            {"step", or_null(imbalance.work.step)},
            {"slowest", id_of(imbalance.work.max_owner)},
            {"seconds_to_save", imbalance.seconds_to_save},
            {"seconds_to_save_on_their_cpus", or_null(imbalance.seconds_to_save_on_their_cpus)},
            {"work", spread_json(imbalance.work)},
            {"function", imbalance.function ? Json(profile.functions[*imbalance.function].name) : Json()},
            {"function_seconds", imbalance.function ? spread_json(imbalance.function_seconds) : Json()}};
}

Json findings_json(const std::vector<findings::Finding>& found) {
    Json list = Json::array();
    for (const findings::Finding& finding : found) {
        const findings::Place place = finding.place.value_or(findings::Place{});
        list.push_back({{"cause", finding.cause},
                        {"seconds", or_null(finding.seconds)},
                        {"function", finding.place ? Json(place.function) : Json()},
                        {"file", place.file.empty() ? Json() : Json(place.file)},
                        {"line", place.line == 0 ? Json() : Json(place.line)},
                        {"text", finding.text},
                        {"advice", finding.advice}});
    }
    return list;
}

Json efficiency_json(const findings::Efficiency& efficiency) {
    Json shares;
    for (const auto& [name, share] : {std::pair{"parallel", efficiency.parallel},
                                      {"load_balance", efficiency.load_balance},
                                      {"communication", efficiency.communication}}) {
        shares[name] = share.value;
        shares[std::string(name) + "_interval"] = {share.interval.low, share.interval.high};
    }
    return shares;
}

}  // namespace

std::string report_json(const Subject& subject, const findings::Diagnosis& diagnosis, const std::string& by,
                        const table::Table& rows) {
    const analysis::Selection& selection = subject.selection;
    const profile::Profile& profile = selection.profile();
    const auto imbalance = [&](const std::optional<analysis::Imbalance>& found) {
        return found ? imbalance_json(profile, *found) : Json();
    };
    std::vector<std::string> warnings = profile.run.losses;
    warnings.insert(warnings.end(), profile.run.warnings.begin(), profile.run.warnings.end());
    Json document = {
        {"schema", 1},
        {"by", by},
        {"own", selection.filters().own},
        {"clock", selection.time() == profile::kCpuTime ? "cpu" : "wall"},
        {"metric",
         selection.is_event(selection.metric()) ? analysis::key_of(selection.about(selection.metric())) : "seconds"},
        {"run", run_json(selection)},
        {"findings", findings_json(diagnosis.findings)},
        {"totals", totals_json(subject)},
        {"imbalance", imbalance(subject.summary.imbalance)},
        {"wall_imbalance", imbalance(subject.summary.wall_imbalance)},
        {"last_places", last_places_json(selection)},
        {"warnings", warnings},
        {"notes", profile.run.notes},
        {"program_notes", profile.run.program_notes}};
    document["totals"]["efficiency"] = diagnosis.efficiency ? efficiency_json(*diagnosis.efficiency) : Json();
    add_memory_json(selection, document);
    document["rows"] = table::to_json(rows);
    return table::json_text(document);
}

}  // namespace strobo::views

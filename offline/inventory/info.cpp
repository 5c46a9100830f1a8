#include <fmt/core.h>
#include <sys/utsname.h>

#include <nlohmann/json.hpp>

#include "offline/inventory/abilities.h"
#include "offline/inventory/inventory.h"
#include "runtime/hosted/machine/machine.h"
#include "runtime/libstrobo/include/strobo.h"

namespace strobo::inventory {
namespace {

/// One row, with a column for each fact.
table::Table facts_of(const Abilities& abilities) {
    using table::or_missing;
    using table::Unit;
    const machine::Processor cpu = machine::read_processor();
    const machine::Topology topology = machine::read_topology();
    utsname system{};
    uname(&system);
    table::Table facts{{}, {{}}};
    const auto add = [&](const char* group, const char* key, const char* heading, const table::Cell& cell) {
        facts.columns.push_back({key, heading, Unit::integer, group});
        facts.rows.front().push_back(cell);
    };
    const auto whole = [](auto number) { return static_cast<int64_t>(number); };
    add("", "version", "strobo", std::string(STROBO_VERSION));
    add("", "kernel", "Linux", std::string(system.release));
    add("cpu", "name", "CPU", cpu.name);
    add("cpu", "vendor", "vendor", cpu.vendor);
    add("cpu", "family", "family", or_missing(cpu.family));
    add("cpu", "model", "model", or_missing(cpu.model));
    add("cpu", "stepping", "stepping", or_missing(cpu.stepping));
    add("cpu", "megahertz", "frequency, MHz", or_missing(cpu.megahertz));
    add("", "sockets", "sockets", whole(topology.sockets));
    add("", "cores", "cores", whole(topology.cores));
    add("", "threads", "threads", whole(topology.cpus.size()));
    add("", "numa_nodes", "NUMA nodes", whole(topology.numa_nodes));
    add("", "hypervisor", "hypervisor", or_missing(cpu.hypervisor));
    add("", "perf_event", "perf_event allowed", abilities.perf_event);
    add("", "perf_event_paranoid", "perf_event_paranoid", or_missing(abilities.paranoid));
    add("", "pmu", "PMU", abilities.pmu);
    add("", "counters", "hardware counters", or_missing(abilities.counters));
    add("", "user_reads", "user-space reads", {});
    if (abilities.user_reads) facts.rows.front().back().emplace<bool>(*abilities.user_reads);
    add("", "highest_rate", "highest rate, Hz", whole(abilities.highest_rate));
    return facts;
}

std::string fact_text(const table::Cell& cell) {
    if (const bool* truth = std::get_if<bool>(&cell)) return *truth ? "yes" : "no";
    if (std::holds_alternative<table::Missing>(cell)) return "-";
    return table::cell_text(cell, table::Unit::integer);
}

}  // namespace

std::string info_text() {
    const Abilities abilities = try_abilities();
    const table::Table facts = facts_of(abilities);
    std::string text;
    for (size_t index = 0; index < facts.columns.size(); ++index) {
        text += fmt::format("{:<21}{}\n", facts.columns[index].heading, fact_text(facts.rows.front()[index]));
    }
    if (!abilities.advice.empty()) text += '\n';
    for (const std::string& line : abilities.advice) text += line + '\n';
    return text;
}

std::string info_json() {
    const Abilities abilities = try_abilities();
    nlohmann::ordered_json document = {{"schema", 1}};
    document.update(table::to_json(facts_of(abilities)).front());
    document["advice"] = abilities.advice;
    return table::json_text(document);
}

table::Table error_table() {
#define STROBO_ERROR_ROW(name, code, description) {int64_t{code}, std::string(#name), std::string(description)},
    return {{{"code", "code", table::Unit::integer}, {"name", "name"}, {"description", "description"}},
            {STROBO_ERRORS(STROBO_ERROR_ROW)}};
#undef STROBO_ERROR_ROW
}

}  // namespace strobo::inventory

#include "runtime/hosted/events/generic.h"

#include <algorithm>

#include "runtime/hosted/machine/text.h"

namespace strobo::events {
namespace {

using perf::Usage;

void add_software_events(std::vector<GenericEvent>& all) {
    const auto add = [&](const char* name, const char* aliases, const char* description, perf_sw_ids id,
                         Usage usage = Usage::none) {
        all.push_back({{name, "software", description}, aliases, perf::software_event(id), usage});
        // These happen only in the kernel, so user mode alone would read 0.
        if (id == PERF_COUNT_SW_CONTEXT_SWITCHES || id == PERF_COUNT_SW_CPU_MIGRATIONS) {
            all.back().encoding.modes = perf::Modes::both;
        }
    };
    add("page-faults", "faults", "Page faults", PERF_COUNT_SW_PAGE_FAULTS, Usage::faults);
    add("minor-faults", "", "Page faults served from memory", PERF_COUNT_SW_PAGE_FAULTS_MIN, Usage::minor_faults);
    add("major-faults", "", "Page faults that waited for a disk", PERF_COUNT_SW_PAGE_FAULTS_MAJ, Usage::major_faults);
    add("context-switches", "cs", "Times that a thread left its CPU", PERF_COUNT_SW_CONTEXT_SWITCHES, Usage::switches);
    add("cpu-migrations", "migrations", "Moves to another CPU", PERF_COUNT_SW_CPU_MIGRATIONS);
    add("task-clock", "", "Nanoseconds on a CPU, by the task's clock", PERF_COUNT_SW_TASK_CLOCK);
    add("cpu-clock", "", "Nanoseconds on a CPU, by that CPU's clock", PERF_COUNT_SW_CPU_CLOCK);
    add("alignment-faults", "", "Unaligned accesses that the kernel completed", PERF_COUNT_SW_ALIGNMENT_FAULTS);
    add("emulation-faults", "", "Instructions that the kernel emulated", PERF_COUNT_SW_EMULATION_FAULTS);
}

void add_hardware_events(std::vector<GenericEvent>& all) {
    const auto add = [&](const char* name, const char* aliases, const char* description, perf_hw_id id) {
        all.push_back({{name, "generic", description}, aliases, perf::hardware_event(id)});
    };
    add("cycles", "cpu-cycles", "Core cycles", PERF_COUNT_HW_CPU_CYCLES);
    add("instructions", "", "Instructions retired", PERF_COUNT_HW_INSTRUCTIONS);
    add("cache-references", "", "Cache accesses; the level depends on the CPU", PERF_COUNT_HW_CACHE_REFERENCES);
    add("cache-misses", "", "Cache misses; the level depends on the CPU", PERF_COUNT_HW_CACHE_MISSES);
    add("branches", "branch-instructions", "Branches retired", PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    add("branch-misses", "", "Branches mispredicted", PERF_COUNT_HW_BRANCH_MISSES);
    add("ref-cycles", "", "Cycles at the nominal frequency", PERF_COUNT_HW_REF_CPU_CYCLES);
    add("bus-cycles", "", "Cycles of the bus clock", PERF_COUNT_HW_BUS_CYCLES);
    add("stalled-cycles-frontend", "idle-cycles-frontend", "Cycles stalled for want of instructions",
        PERF_COUNT_HW_STALLED_CYCLES_FRONTEND);
    add("stalled-cycles-backend", "idle-cycles-backend", "Cycles stalled for want of data or execution units",
        PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
}

void add_cache_events(std::vector<GenericEvent>& all) {
    // Both in the order of the kernel's numbers.
    const std::pair<std::string, std::string> caches[] = {{"L1-dcache", "Level 1 data cache"},
                                                          {"L1-icache", "Level 1 instruction cache"},
                                                          {"LLC", "Last-level cache"},
                                                          {"dTLB", "Data TLB"},
                                                          {"iTLB", "Instruction TLB"},
                                                          {"branch", "Branch predictor"},
                                                          {"node", "Local memory"}};
    const std::pair<std::string, std::string> operations[] = {
        {"load", "loads"}, {"store", "stores"}, {"prefetch", "prefetches"}};
    const auto add = [&](const std::string& name, const std::string& description, uint64_t config) {
        all.push_back(
            {{name, "cache", description}, "", {.type = PERF_TYPE_HW_CACHE, .config = config, .on_core = true}});
    };
    for (uint64_t cache = 0; cache < std::size(caches); ++cache) {
        const auto& [name, title] = caches[cache];
        const bool only_loads = cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU;
        for (uint64_t operation = 0; operation < (only_loads ? 1 : std::size(operations)); ++operation) {
            if (cache == PERF_COUNT_HW_CACHE_L1I && operation == PERF_COUNT_HW_CACHE_OP_WRITE) continue;
            const auto& [one, many] = operations[operation];
            const uint64_t config = cache | operation << 8;
            add(name + "-" + many, title + " " + many, config);
            add(name + "-" + one + "-misses", title + " " + one + " misses",
                config | PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
            // As in perf. "branch-misses" is taken by the generic event, which comes first.
            if (operation == PERF_COUNT_HW_CACHE_OP_READ) all.back().aliases = machine::lower_case(name) + "-misses";
        }
    }
}

}  // namespace

const std::vector<GenericEvent>& generic_events() {
    // Never destroyed: a program's exit handlers may still be counting.
    static const auto* const all = [] {
        auto* events = new std::vector<GenericEvent>;
        add_software_events(*events);
        add_hardware_events(*events);
        add_cache_events(*events);
        return events;
    }();
    return *all;
}

std::optional<GenericEvent> find_generic(const std::string& name) {
    for (const GenericEvent& event : generic_events()) {
        const std::vector<std::string_view> aliases = machine::split(event.aliases, " ");
        if (machine::lower_case(event.listing.name) == name || std::ranges::count(aliases, name) > 0) return event;
    }
    const auto config = name.starts_with('r') ? machine::parse_number(name.substr(1), 16) : std::nullopt;
    if (!config) return std::nullopt;
    return GenericEvent{
        {name, "raw", "A raw encoding"}, "", {.type = PERF_TYPE_RAW, .config = *config, .on_core = true}};
}

}  // namespace strobo::events

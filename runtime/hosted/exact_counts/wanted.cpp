#include "runtime/hosted/exact_counts/wanted.h"

#include <algorithm>

#include "runtime/hosted/machine/text.h"

namespace strobo::exact {
namespace {

using events::EventError;

constexpr size_t kMostEvents = 32;
constexpr double kCacheLineBytes = 64;
constexpr double kMebibyte = 1 << 20;

struct Member {
    std::string_view set;
    /// Names separated by spaces. The first that this machine has is taken. `a+b` is the sum of two events.
    std::string_view choices;
    /// Its name in the output, where the choices' own names would say little.
    std::string_view label = {};
    /// It is only there as the operand of a ratio.
    bool supporting = false;
};

constexpr std::string_view kLoads = "PAPI_LD_INS L1-dcache-loads";

constexpr Member kMembers[] = {
    {"cache", "instructions", {}, true},
    {"cache", "cycles", {}, true},
    {"cache", "PAPI_L2_TCA PAPI_L2_DCA"},
    {"cache", "PAPI_L2_TCM PAPI_L2_DCM"},
    {"cache", "PAPI_L3_TCA LLC-loads"},
    {"cache", "PAPI_L3_TCM LLC-load-misses"},
    {"cache", "CYCLE_ACTIVITY:STALLS_L2_MISS MEMORY_ACTIVITY:STALLS_L2_MISS CYCLE_ACTIVITY:STALLS_L2_PENDING",
     "l2-miss-stalls"},
    {"cache", "CYCLE_ACTIVITY:STALLS_L3_MISS MEMORY_ACTIVITY:STALLS_L3_MISS STALL_BACKEND_MEM", "l3-miss-stalls"},
    {"cache", "cache-references"},
    {"cache", "cache-misses"},
    {"flops", "instructions", {}, true},
    {"flops", "fp-ops"},
    {"flops", kLoads, {}, true},
    {"flops", "PAPI_SR_INS L1-dcache-stores", {}, true},
    {"flops", "vector-fp-ops", {}, true},
    // Intel's servers, those from Granite Rapids on with two subchannels, its two generations of client, and AMD's from
    // Zen 4 on.
    {"memory",
     "uncore_imc/cas_count_read/ uncore_imc/cas_count_read_sch0/+uncore_imc/cas_count_read_sch1/ "
     "uncore_imc/data_reads/ uncore_imc_free_running/data_read/ amd_umc/event=0x0a,rdwrmask=1/",
     "memory-read-bytes"},
    {"memory",
     "uncore_imc/cas_count_write/ uncore_imc/cas_count_write_sch0/+uncore_imc/cas_count_write_sch1/ "
     "uncore_imc/data_writes/ uncore_imc_free_running/data_write/ amd_umc/event=0x0a,rdwrmask=2/",
     "memory-write-bytes"},
    {"energy", kPackageEnergyEvent},
    {"energy", kDramEnergyEvent},
};

std::vector<Member> default_members(Subject subject) {
    std::vector<Member> members;
    const auto add = [&](std::initializer_list<std::string_view> names) {
        for (const std::string_view name : names) members.push_back({"default", name, {}, true});
    };
    add({"instructions", "cycles"});
    if (subject != Subject::region) add({"cache-references", "cache-misses", kLoads});
    if (subject == Subject::node) add({kTscEvent, kAperfEvent, kMperfEvent});
    if (subject == Subject::program) add({"task-clock"});
    add({"page-faults", "context-switches"});
    return members;
}

std::vector<Member> members_of(const std::string& set, Subject subject) {
    if (set == "default") return default_members(subject);
    // Regions share STROBO_EVENTS and the CPU's counters with the sampler, so they keep to its smaller sets.
    if (subject == Subject::region && (set == "cache" || set == "flops")) return {};
    std::vector<Member> members;
    std::ranges::copy_if(kMembers, std::back_inserter(members), [&](const Member& each) { return each.set == set; });
    return members;
}

/// A memory controller counts in MiB where sysfs gives a scale, and in cache lines where it doesn't.
void convert_to_bytes(events::Event& event) {
    for (events::Term& term : event.terms) term.weight *= event.unit == "MiB" ? kMebibyte : kCacheLineBytes;
    event.unit = "bytes";
}

EventError absence(const Member& member, const events::Catalog& catalog) {
    if (member.choices.starts_with("PAPI_") || member.choices.ends_with("fp-ops")) {
        try {
            static_cast<void>(catalog.resolve(member.choices.substr(0, member.choices.find(' '))));
        } catch (const EventError& error) {
            return {error.kind(), error.cause()};
        }
    }
    std::string text = "this CPU has no such event; 'strobo events' lists those that it has";
    if (perf::core_pmus().count == 0) {
        const auto refusal = perf::explain_refusal(ENOENT, perf::hardware_event(PERF_COUNT_HW_CPU_CYCLES));
        text = std::string(refusal.reason) + "; " + refusal.remedy;
    }
    if (member.choices.starts_with("msr/")) {
        text = "the kernel's msr PMU doesn't offer it; in a virtual machine, have the hypervisor pass the register on";
    } else if (member.choices.starts_with("power/")) {
        text =
            "the kernel's power PMU doesn't offer it; on a physical machine, an administrator can run "
            "'modprobe rapl'";
    } else if (member.set == "memory" && catalog.find("uncore_imc/config=0/")) {
        text = "this CPU's memory controllers have no event that strobo knows; 'strobo events imc' lists theirs";
    } else if (member.set == "memory") {
        text =
            "the kernel shows no memory controller (uncore_imc or amd_umc); on a physical machine, an "
            "administrator can run 'modprobe intel_uncore' or 'modprobe amd_uncore'";
    }
    return {EventError::Kind::unavailable, text};
}

std::optional<events::Event> find_sum(std::string_view choice, const events::Catalog& catalog) {
    std::optional<events::Event> sum;
    for (const std::string_view name : machine::split(choice, "+")) {
        std::optional<events::Event> event = catalog.find(name);
        if (!event) return std::nullopt;
        if (sum) event->terms.insert(event->terms.begin(), sum->terms.begin(), sum->terms.end());
        sum = std::move(event);
    }
    return sum;
}

Wanted resolve_member(const Member& member, const events::Catalog& catalog) {
    Wanted wanted{.set = std::string(member.supporting ? "" : member.set)};
    for (const std::string_view choice : machine::split(member.choices, " ")) {
        wanted.event = find_sum(choice, catalog).value_or(events::Event{.name = std::string(choice)});
        if (!wanted.event.terms.empty()) break;
    }
    if (wanted.event.terms.empty()) wanted.unresolved = absence(member, catalog);
    if (member.set == "memory") convert_to_bytes(wanted.event);
    if (member.set == "energy") wanted.event.unit = "Joules";
    if (!member.label.empty()) wanted.event.name = member.label;
    wanted.event.optional = true;
    return wanted;
}

/// The member that a name such as "memory-read-bytes" or "msr/aperf/" stands for.
std::optional<Member> member_named(const std::string& name) {
    for (const char* clock : {kTscEvent, kAperfEvent, kMperfEvent}) {
        if (name == clock) return Member{"default", clock};
    }
    for (const Member& member : kMembers) {
        if (name == (member.set == "energy" ? member.choices : member.label)) return member;
    }
    return std::nullopt;
}

std::vector<Wanted> resolve_request(const events::Request& request, Subject subject, const events::Catalog& catalog) {
    const std::string name = machine::lower_case(request.name);
    std::vector<Wanted> wanted;
    // With modifiers, a name stands for the sampler's set. They mean nothing to the sets that count sockets.
    if (request.group_modifiers.empty() || name == "memory" || name == "energy") {
        for (const Member& member : members_of(name, subject)) wanted.push_back(resolve_member(member, catalog));
    }
    if (!wanted.empty()) return wanted;
    if (const auto member = member_named(name)) {
        Wanted& named = wanted.emplace_back(resolve_member(*member, catalog));
        named.event.name = request.label;
        named.event.optional = false;
        named.set.clear();
        return wanted;
    }
    for (events::Event& event : catalog.resolve_all({request})) wanted.push_back({std::move(event)});
    return wanted;
}

}  // namespace

bool is_uncore(const Wanted& wanted) {
    return wanted.unresolved ? !wanted.event.unit.empty() : wanted.event.node_wide();
}

std::vector<Wanted> resolve_wanted(std::string_view list, Subject subject, const events::Catalog& catalog) {
    std::vector<Wanted> all;
    for (const events::Request& request : events::parse_event_list(list)) {
        for (Wanted& wanted : resolve_request(request, subject, catalog)) {
            const auto earlier = std::ranges::find(all, machine::lower_case(wanted.event.name), [](const Wanted& each) {
                return machine::lower_case(each.event.name);
            });
            if (earlier == all.end()) {
                all.push_back(std::move(wanted));
            } else if (!wanted.event.optional) {
                earlier->event.name = wanted.event.name;
                earlier->event.optional = false;
            }
        }
        if (all.size() > kMostEvents) {
            throw EventError(EventError::Kind::malformed, "at most 32 events can be counted at once; name fewer");
        }
    }
    return all;
}

void require_counted(const std::vector<Wanted>& wanted, const std::vector<std::optional<EventError>>& problems) {
    const auto has_any = [&](const std::string& set) {
        for (size_t index = 0; index < wanted.size(); index++) {
            if (wanted[index].set == set && !problems[index]) return true;
        }
        return false;
    };
    for (size_t index = 0; index < wanted.size(); index++) {
        const auto& [event, unresolved, set] = wanted[index];
        const std::optional<EventError>& problem = problems[index];
        if (!problem || (event.optional && (set.empty() || has_any(set)))) continue;
        throw EventError(problem->kind(),
                         "can't count '" + (event.optional ? set : event.name) + "': " + problem->what());
    }
}

}  // namespace strobo::exact

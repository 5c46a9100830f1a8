#include "runtime/hosted/events/catalog.h"

#include <algorithm>

#include "runtime/hosted/events/generic.h"
#include "runtime/hosted/events/modifiers.h"
#include "runtime/hosted/events/native.h"
#include "runtime/hosted/events/nearest.h"
#include "runtime/hosted/events/presets.h"
#include "runtime/hosted/events/sysfs.h"
#include "runtime/hosted/machine/machine.h"
#include "runtime/hosted/machine/text.h"
#include "runtime/hosted/metrics/sets.h"
#include "runtime/safe/format/schema.h"

namespace strobo::events {
namespace {

using machine::lower_case;

constexpr char kFlops[] = "fp-ops";
constexpr char kFlopsDescription[] = "Floating-point operations of any precision";
constexpr char kVectorFlops[] = "vector-fp-ops";
constexpr char kVectorFlopsDescription[] = "Floating-point operations done by vector instructions";

/// What `pmu/terms,name=LABEL/` calls itself.
std::string_view label_in(std::string_view name) {
    const size_t slash = name.find('/');
    if (slash == std::string_view::npos) return name;
    for (const std::string_view term : machine::split(name.substr(slash), "/,")) {
        if (lower_case(term).starts_with("name=") && term.size() > 5) return term.substr(5);
    }
    return name;
}

const metrics::EventSet* set_named(const std::string& name) {
    const auto* set = std::ranges::find(metrics::kEventSets, lower_case(name), &metrics::EventSet::name);
    return set != std::end(metrics::kEventSets) ? set : nullptr;
}

void add_once(std::vector<Event>& events, Event event) {
    const auto same =
        std::ranges::find(events, lower_case(event.name), [](const Event& e) { return lower_case(e.name); });
    if (same == events.end()) {
        events.push_back(std::move(event));
    } else if (!event.optional) {
        *same = std::move(event);
    }
}

[[noreturn]] void refuse_absent(std::string_view name) {
    perf::Refusal refusal = perf::explain_refusal(ENOENT, perf::hardware_event({}));
    if (refusal.cause != perf::Refusal::Cause::no_such_event) throw EventError(name, refusal);
    const std::vector<std::string> models = native_core_models();
    const bool known_cpu = !models.empty() && models.front() != "ix86arch";
    const std::string remedy = std::string("set ") + kPapiTableVariable + " to the papi_events.csv of a newer PAPI" +
                               (known_cpu ? "" : " and put its libpfm.so.4 in LD_LIBRARY_PATH") +
                               ", or choose from 'strobo events --available'";
    refusal.reason = known_cpu ? "PAPI defines no such event on this CPU"
                               : "PAPI defines no such event on this CPU, which libpfm4 doesn't know";
    refusal.remedy = remedy.c_str();
    throw EventError(name, refusal);
}

/// The modifiers of a group or a set pass over a member that always counts both modes. Its name then shows none.
Event resolve_member(const Catalog& catalog, const std::string& name, const std::string& modifiers) {
    std::string base = name;
    take_modifiers(base);
    const bool applies = !modifiers.empty() && can_count_one_mode(catalog.resolve(base));
    return catalog.resolve(applies ? add_modifiers(name, modifiers) : name);
}

std::vector<Event> resolve_set(const Catalog& catalog, const metrics::EventSet& set, const std::string& modifiers) {
    std::vector<Event> events;
    for (const std::string_view name : machine::split(set.required, " ")) {
        events.push_back(resolve_member(catalog, std::string(name), modifiers));
    }
    for (const std::string_view name : machine::split(set.optional, " ")) {
        if (!catalog.find(name)) continue;
        events.emplace_back(resolve_member(catalog, std::string(name), modifiers)).optional = true;
    }
    return events;
}

std::vector<Event> resolve_request(const Catalog& catalog, const Request& request) try {
    std::string base = request.name;
    const std::string own_modifiers = take_modifiers(base);
    if (const auto* set = set_named(base)) return resolve_set(catalog, *set, own_modifiers + request.group_modifiers);
    Event event = resolve_member(catalog, request.name, request.group_modifiers);
    if (request.label != request.name) event.name = request.label;
    return {event};
} catch (const EventError& error) {
    if (request.place.empty() || error.kind() != EventError::Kind::unknown) throw;
    throw EventError(error.kind(), request.place + ": " + error.what());
}

}  // namespace

Catalog::Catalog(std::filesystem::path sysfs) : sysfs_(std::move(sysfs)), cores_(perf::core_pmus(sysfs_.c_str())) {}

Term Catalog::term_of(const perf::Encoding& encoding) const {
    Term term;
    if (encoding.on_core && cores_.count > 1) {
        for (const uint32_t type : cores_.all()) term.parts.push_back(sysfs_part(sysfs_, {type}));
        for (Part& part : term.parts) part.encoding = perf::aimed_at(encoding, part.encoding.type);
    } else {
        term.parts.push_back({encoding});
    }
    return term;
}

std::optional<Event> Catalog::native(const std::string& name) const {
    const std::optional<NativeEvent> found = find_native(name);
    if (!found) return std::nullopt;
    Event event{.description = found->description};
    if (found->encoding.type < PERF_TYPE_RAW || (found->encoding.on_core && cores_.count <= 1)) {
        event.terms = {term_of(found->encoding)};
    } else {
        event.terms = {Term{.parts = {sysfs_part(sysfs_, found->encoding)}}};
    }
    event.terms.front().native = name;
    return event;
}

std::optional<Event> Catalog::preset(const std::string& name) const {
    const std::vector<Listing> presets = list_presets();
    const auto listing = std::ranges::find(presets, name, [](const Listing& one) { return lower_case(one.name); });
    const std::vector<WeightedName> definition = preset_terms(native_core_models(), name);
    // A newer table can define presets that the built-in list lacks.
    if (listing == presets.end() && definition.empty()) return std::nullopt;
    Event by_papi{.description = listing != presets.end() ? listing->description : ""};
    Event by_kernel = by_papi;
    for (const auto& [weight, native_name] : definition) {
        const std::optional<Event> term = native(native_name);
        if (!term) {
            by_papi.terms.clear();
            break;
        }
        by_papi.terms.emplace_back(term->terms.front()).weight = weight;
    }
    // PAPI's definition covers one kind of core, and the kernel's cover all.
    if (!by_papi.terms.empty() && cores_.count <= 1) return by_papi;
    for (const auto& term : generic_preset_terms(name, machine::read_processor().vendor == "GenuineIntel")) {
        if (const auto generic = find_generic(lower_case(term.name))) {
            by_kernel.terms.emplace_back(term_of(generic->encoding)).native = term.name;
        }
    }
    return by_kernel.terms.empty() ? by_papi : by_kernel;
}

std::optional<Event> Catalog::flop_event(const std::string& name) const {
    if (name != kFlops && name != kVectorFlops) return std::nullopt;
    const auto terms_of = [&](const char* preset_name) { return preset(preset_name).value_or(Event{}).terms; };
    std::vector<Term> terms = terms_of("papi_dp_ops");
    const std::vector<Term> single = terms_of("papi_sp_ops");
    // Where the two precisions have events of their own, PAPI_FP_OPS can leave vector operations out.
    const bool by_precision = !terms.empty() && !single.empty() && terms.front().native != single.front().native;
    terms.insert(terms.end(), single.begin(), single.end());
    if (name == kFlops) {
        return Event{.description = kFlopsDescription, .terms = by_precision ? terms : terms_of("papi_fp_ops")};
    }
    const auto is_scalar = [](const Term& term) { return term.native.find("SCALAR") != std::string::npos; };
    if (!by_precision || std::erase_if(terms, is_scalar) == 0) terms.clear();
    return Event{.description = kVectorFlopsDescription, .terms = terms};
}

// An event without terms is one whose name is right, but which this CPU lacks.
std::optional<Event> Catalog::lookup(const std::string& name) const {
    if (const size_t slash = name.find('/'); slash != std::string::npos) {
        if (name.find('/', slash + 1) != name.size() - 1) return std::nullopt;
        const std::string pmu = name.substr(0, slash);
        if (pmu == "cpu" && cores_.count == 0) return Event{};
        return sysfs_event(sysfs_, pmu, name.substr(slash + 1, name.size() - slash - 2));
    }
    if (const auto generic = find_generic(name)) {
        return Event{.description = generic->listing.description,
                     .terms = {term_of(generic->encoding)},
                     .usage = generic->usage};
    }
    if (name.starts_with("papi_")) return preset(name);
    if (auto event = flop_event(name)) return event;
    if (auto event = native(name)) return event;
    return sysfs_core_event(sysfs_, name);
}

std::optional<Event> Catalog::with_modifiers(std::string_view name) const {
    constexpr size_t kLongest = 1000;
    if (name.size() > kLongest) return std::nullopt;
    std::string base(machine::trimmed(name));
    const std::string letters = take_modifiers(base);
    std::optional<Event> event = lookup(lower_case(base));
    if (!event) return std::nullopt;
    event->name = label_in(machine::trimmed(name));
    apply_modifiers(letters, name, *event);
    for (Term& term : event->terms)
        term.partial = term.parts.front().encoding.on_core && term.parts.size() < cores_.count;
    return event;
}

Event Catalog::resolve(std::string_view name) const {
    std::optional<Event> event = with_modifiers(name);
    if (event && event->terms.empty()) refuse_absent(name);
    if (event) return std::move(*event);
    std::string base(name);
    take_modifiers(base);
    const std::optional<std::string> nearest = nearest_name(lower_case(base), list());
    throw EventError(EventError::Kind::unknown, "unknown event " + in_quotes(name) + ". " +
                                                    (nearest ? "Did you mean " + *nearest + "? " : "") +
                                                    "'strobo events' lists them.");
}

std::optional<Event> Catalog::find(std::string_view name) const try {
    std::optional<Event> event = with_modifiers(name);
    return event && !event->terms.empty() ? event : std::nullopt;
} catch (const EventError&) {
    return std::nullopt;
}

std::vector<Event> Catalog::resolve_all(const std::vector<Request>& requests) const {
    std::vector<Event> events;
    for (const Request& request : requests) {
        for (Event& event : resolve_request(*this, request)) {
            event.group = request.group;
            add_once(events, std::move(event));
        }
        if (events.size() > format::kMaxEvents) {
            throw EventError(EventError::Kind::malformed, "too many events: the limit is 32");
        }
    }
    return events;
}

std::vector<Listing> Catalog::list() const {
    std::vector<Listing> listings;
    for (const metrics::EventSet& set : metrics::kEventSets) {
        listings.push_back({std::string(set.name), "set", std::string(set.description)});
    }
    for (const GenericEvent& event : generic_events()) listings.push_back(event.listing);
    listings.push_back({kFlops, "preset", kFlopsDescription});
    listings.push_back({kVectorFlops, "preset", kVectorFlopsDescription});
    for (const auto& more : {list_presets(), list_sysfs_events(sysfs_), list_native_events()}) {
        listings.insert(listings.end(), more.begin(), more.end());
    }
    return listings;
}

}  // namespace strobo::events

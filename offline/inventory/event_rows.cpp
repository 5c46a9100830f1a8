#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "offline/inventory/inventory.h"
#include "runtime/hosted/events/catalog.h"
#include "runtime/hosted/events/planning.h"
#include "runtime/hosted/machine/text.h"
#include "runtime/safe/perf/counter.h"

namespace strobo::inventory {
namespace {

struct TriedEvent {
    events::Listing listing;
    std::vector<events::Term> terms;
    std::optional<std::string> refusal;
};

bool is_glob(const std::string& pattern) { return pattern.find_first_of("*?[") != std::string::npos; }

bool matches(const events::Listing& listing, const std::string& pattern) {
    const std::string name = machine::lower_case(listing.name);
    if (is_glob(pattern)) return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    return name.find(pattern) != std::string::npos ||
           machine::lower_case(listing.description).find(pattern) != std::string::npos;
}

TriedEvent try_event(const events::Catalog& catalog, const events::Listing& listing) {
    TriedEvent tried{listing};
    try {
        for (const events::Event& event : catalog.resolve_all({{listing.name, listing.name}})) {
            if (listing.kind != "set") tried.terms = event.terms;
            const auto refusal = events::refusal_of(event);
            if (refusal && !event.optional) tried.refusal = refusal->cause();
        }
    } catch (const events::EventError& error) {
        tried.refusal = error.cause();
    }
    return tried;
}

std::vector<TriedEvent> try_events(const EventQuery& query) {
    const events::Catalog catalog;
    const std::string pattern = machine::lower_case(machine::trimmed(query.pattern));
    std::vector<events::Listing> listings = catalog.list();
    std::erase_if(listings, [&](const events::Listing& listing) { return !matches(listing, pattern); });
    if (listings.empty() && is_glob(pattern)) {
        throw std::runtime_error(
            fmt::format("no event's name matches {}. 'strobo events' lists them.", events::in_quotes(query.pattern)));
    }
    // No list can hold the raw encodings and the names with modifiers. Anything else gets the nearest match.
    if (listings.empty()) listings.push_back({query.pattern, "custom", catalog.resolve(query.pattern).description});
    // The kernel takes milliseconds to set up for its first event, and would otherwise do so over and over.
    const perf::Counter standby(perf::attributes_for(perf::software_event(PERF_COUNT_SW_DUMMY)));
    std::vector<TriedEvent> all;
    for (const events::Listing& listing : listings) {
        TriedEvent tried = try_event(catalog, listing);
        if (!tried.refusal || !query.only_available) all.push_back(std::move(tried));
    }
    return all;
}

table::Table table_of(const std::vector<TriedEvent>& all) {
    table::Table table{{{"name", "event"},
                        {"kind", "kind"},
                        {"opens", ""},
                        {"", "opens"},
                        {"refusal", ""},
                        {"description", "description"}}};
    for (const auto& [listing, terms, refusal] : all) {
        table.rows.push_back({listing.name, listing.kind, !refusal, std::string(refusal ? "no" : "yes"),
                              refusal ? table::Cell(*refusal) : table::Cell(), listing.description});
    }
    return table;
}

nlohmann::ordered_json json_of(const events::Term& term) {
    nlohmann::ordered_json parts = nlohmann::ordered_json::array();
    for (const auto& [encoding, pmu, cpus] : term.parts) {
        // As text, since JSON readers round large numbers.
        parts.push_back({{"type", encoding.type},
                         {"config", fmt::format("{:#x}", encoding.config)},
                         {"config1", fmt::format("{:#x}", encoding.config1)},
                         {"config2", fmt::format("{:#x}", encoding.config2)}});
    }
    return {{"weight", term.weight}, {"native", term.native}, {"encodings", parts}};
}

}  // namespace

std::string events_text(const EventQuery& query, const table::Style& style) {
    const std::vector<TriedEvent> all = try_events(query);
    std::map<std::string, size_t> refusals;
    for (const TriedEvent& tried : all) {
        if (tried.refusal) ++refusals[*tried.refusal];
    }
    table::Style uncut = style;
    uncut.width = 0;  // A name that has been cut can't be typed.
    std::string text = table::to_text(table_of(all), uncut);
    if (!refusals.empty()) text += '\n';
    for (const auto& [cause, count] : refusals) {
        text += fmt::format("{} {} open: {}.\n", count, count == 1 ? "doesn't" : "don't", cause);
    }
    return text;
}

std::string events_json(const EventQuery& query) {
    const std::vector<TriedEvent> all = try_events(query);
    nlohmann::ordered_json rows = table::to_json(table_of(all));
    for (size_t index = 0; index < all.size(); ++index) {
        nlohmann::ordered_json& terms = rows[index]["terms"] = nlohmann::ordered_json::array();
        for (const events::Term& term : all[index].terms) terms.push_back(json_of(term));
    }
    return table::json_text({{"schema", 1}, {"rows", rows}});
}

}  // namespace strobo::inventory

// The instructions of the costliest functions, with their samples.

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "offline/analysis/assembly.h"
#include "offline/analysis/breakdown.h"
#include "offline/analysis/loop_frames.h"
#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

constexpr size_t kMostListings = 30;
constexpr size_t kMostInstructions = 8'000;
constexpr size_t kWidestInstruction = 120;

/// CPU time by address, in any one unit.
using AddressTimes = std::map<uint64_t, double>;

std::map<const profile::FunctionCode*, AddressTimes> times_in_code(const Context& context,
                                                                   const profile::CodeIndex& index) {
    const profile::Profile& profile = context.profile;
    std::map<const profile::FunctionCode*, AddressTimes> times;
    if (!profile.has_addresses) {
        for (const profile::FunctionCode& code : profile.machine_code->functions) {
            for (const auto& sampled : code.samples)
                times[&code][sampled.address] = static_cast<double>(sampled.nanoseconds);
        }
        return times;
    }
    const auto costs = analysis::costs_by_node(context.selection, profile::kCpuTime, analysis::Stacks::as_recorded);
    for (profile::NodeId node = profile::Node::kFirst; node < costs.size(); ++node) {
        const uint64_t address = profile.frame_at(node).address;
        const profile::FunctionCode* code = index.at(profile.function_at(node).module, address);
        if (code != nullptr && costs[node].value > 0) times[code][address] += costs[node].value;
    }
    return times;
}

double time_between(const AddressTimes& times, uint64_t start, uint64_t end) {
    double sum = 0;
    for (auto at = times.lower_bound(start); at != times.end() && at->first < end; ++at) sum += at->second;
    return sum;
}

/// Where a function is too long, only the instructions around its samples are kept.
Json listing_data(const Context& context, const profile::FunctionCode& code, profile::ModuleId module,
                  const AddressTimes& times, size_t room) {
    constexpr uint64_t kBytesAround = 64;
    std::vector<analysis::ListedInstruction> listing = analysis::assembly_of(code);
    const size_t length = listing.size();
    if (length > room / 2) {
        std::erase_if(listing, [&](const auto& one) {
            return time_between(times, one.address - std::min(one.address, kBytesAround), one.end + kBytesAround) == 0;
        });
    }
    listing.resize(std::min(listing.size(), room));
    std::set<std::string> names(code.texts.begin(), code.texts.end());
    names.insert(code.name);
    for (uint32_t id = 0; id < code.loops.size(); ++id)
        names.insert(analysis::loop_owner(code.loops[id], code.name) + analysis::loop_suffix(code, id));
    std::map<std::string_view, size_t> listed;
    for (profile::FunctionId id = 0; id < context.profile.functions.size(); ++id) {
        const profile::Function& function = context.profile.functions[id];
        const std::optional<size_t> index = function.module == module ? context.index_of(id) : std::nullopt;
        if (index && names.contains(function.name)) listed[function.name] = *index;
    }
    const auto listed_as = [&](std::string_view name) { return listed.contains(name) ? Json(listed[name]) : Json(-1); };

    const double whole = time_between(times, 0, UINT64_MAX);
    Json rows = Json::array();
    for (const analysis::ListedInstruction& one : listing) {
        const std::string loop = one.loops.empty() ? ""
                                                   : std::string(one.loops.size(), '|') + " " +
                                                         analysis::loop_suffix(code, one.loops.back());
        rows.push_back(
            Json::array({one.address, std::round(1e4 * time_between(times, one.address, one.end) / whole) / 1e4,
                         one.source.line, listed_as(code.texts[one.source.inlined]), one.source.inlined_line, loop,
                         table::cut_end(table::printable(one.text), kWidestInstruction)}));
    }
    Json functions = Json::array();
    for (const auto& [name, id] : listed) functions.push_back(id);
    return {{"holder", listed_as(code.name)},
            {"functions", std::move(functions)},
            {"leftOut", length - listing.size()},
            {"problem", table::printable(code.problem)},
            {"rows", std::move(rows)}};
}

/// The keys of a listing's rows.
using RowsByAddress = std::map<uint64_t, uint32_t>;

/// A key is 1 plus the number of a row, or 0 for what is not listed. It lets the shares follow the selection.
Json instruction_cube(Context& context, const profile::CodeIndex& index,
                      const std::map<const profile::FunctionCode*, RowsByAddress>& rows) {
    const profile::Profile& profile = context.profile;
    if (!profile.has_addresses) return nullptr;
    std::vector<uint32_t> keys(profile.nodes.size());
    for (profile::NodeId node = profile::Node::kFirst; node < keys.size(); ++node) {
        const uint64_t address = profile.frame_at(node).address;
        const auto listed = rows.find(index.at(profile.function_at(node).module, address));
        if (listed == rows.end()) continue;
        if (const auto row = listed->second.find(address); row != listed->second.end()) keys[node] = row->second;
    }
    const auto cells_of = [&](const Owner& owner, std::vector<Cell>& cells) {
        context.selection.visit_own_charges(owner.threads, profile::kCpuTime, [&](const analysis::Charge& charge) {
            if (keys[charge.node] != 0) cells.push_back(context.cell_of(charge, keys[charge.node]));
        });
    };
    return context.minor_cube({.cells_of = cells_of, .rest_of = [](uint32_t) { return 0U; }, .in_seconds = true});
}

}  // namespace

Json assembly_data(Context& context) {
    const analysis::Selection& selection = context.selection;
    const analysis::Filters& filters = selection.filters();
    Json listings = Json::array();
    // Without addresses in the call tree, the time at each is known only for the run as a whole.
    const bool is_filtered =
        selection.filters_costs() || !filters.ranks.empty() || !filters.threads.empty() || !filters.step.empty();
    if (!context.profile.machine_code) return {{"listings", listings}, {"note", ""}};
    if (is_filtered && !context.profile.has_addresses)
        return {{"listings", listings}, {"note", "Under a filter, the page has instructions only with --loops."}};

    const profile::CodeIndex index(context.profile);
    const auto times = times_in_code(context, index);
    std::multimap<double, const profile::FunctionCode*, std::greater<>> ranked;
    for (const auto& [code, by_address] : times) ranked.emplace(time_between(by_address, 0, UINT64_MAX), code);
    size_t room = kMostInstructions;
    std::map<const profile::FunctionCode*, RowsByAddress> rows;
    for (const auto& [time, code] : ranked) {
        if (listings.size() == kMostListings || room == 0 || time <= 0) break;
        const std::optional<profile::ModuleId> module = index.module_of(*code);
        if (!module) continue;
        Json listing = listing_data(context, *code, *module, times.at(code), room);
        if (listing["functions"].empty() || listing["rows"].empty()) continue;
        listing["firstKey"] = kMostInstructions - room + 1;
        for (const Json& row : listing["rows"]) rows[code][row[0].get<uint64_t>()] = kMostInstructions - --room;
        listings.push_back(std::move(listing));
    }
    return {{"listings", std::move(listings)},
            {"note", analysis::kSkidNote},
            {"cube", instruction_cube(context, index, rows)}};
}

}  // namespace strobo::exports::page

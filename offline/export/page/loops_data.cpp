// The loops of `--by loop`: what each is made of, and a cube of their CPU time.

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "offline/analysis/loop_frames.h"
#include "offline/export/page/page_data.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"
#include "offline/views/machine_code_views.h"

namespace strobo::exports::page {
namespace {

constexpr size_t kMostLoops = 2000;

analysis::Selection with_loop_frames(const analysis::Selection& selection) {
    analysis::Filters filters = selection.filters();
    profile::Profile copy = selection.profile();
    if (!std::exchange(filters.loops, true)) analysis::add_loop_frames(copy);
    filters.own = false;
    filters.event.clear();
    filters.clock = "cpu";
    return analysis::Selection(std::move(copy), filters);
}

std::string text_in(const table::Table& table, const table::Row& row, std::string_view name) {
    const auto column = std::ranges::find_if(table.columns, [&](const table::Column& one) {
        return one.group.empty() && (one.key.empty() ? one.heading : one.key) == name;
    });
    return table::cell_text(row.at(column - table.columns.begin()), column->unit);
}

/// A key is the loop that an instruction is in, or -1, and then all loops that its stack passes through.
class LoopKeys {
public:
    using RowsByName = std::map<std::pair<std::string, std::string>, int>;

    LoopKeys(const analysis::Selection& selection, const RowsByName& rows)
        : of_node_(selection.profile().nodes.size()) {
        const profile::Profile& profile = selection.profile();
        const std::vector<analysis::LoopOfNode> loops = analysis::loops_of_nodes(profile);
        for (profile::NodeId node = profile::Node::kFirst; node < loops.size(); ++node) {
            std::vector<int> key = keys_[of_node_[selection.parent_of(node)]];
            key[0] = -1;
            if (loops[node].code != nullptr) {
                const profile::Function& loop = profile.function_at(loops[node].node);
                const auto row =
                    rows.find({table::printable(loop.name), table::printable(profile.modules[loop.module].name)});
                if (row != rows.end() && std::ranges::find(key, row->second) == key.end()) key.push_back(row->second);
                if (row != rows.end()) key[0] = row->second;
            }
            const auto [entry, is_new] = indexes_.try_emplace(key, keys_.size());
            if (is_new) keys_.push_back(key);
            of_node_[node] = entry->second;
        }
    }

    [[nodiscard]] uint32_t operator[](profile::NodeId node) const { return of_node_[node]; }
    [[nodiscard]] const std::vector<std::vector<int>>& keys() const { return keys_; }

private:
    std::vector<std::vector<int>> keys_{std::vector<int>(1, -1)};
    std::map<std::vector<int>, uint32_t> indexes_{{keys_[0], 0}};
    std::vector<uint32_t> of_node_;
};

/// The interpreter's own loops are nothing that its user can change.
bool has_notable_loops(const analysis::Selection& selection) {
    constexpr double kNotable = 0.02;
    const std::vector<analysis::LoopOfNode> loops = analysis::loops_of_nodes(selection.profile());
    const auto times = analysis::costs_by_node(selection, profile::kCpuTime, analysis::Stacks::as_recorded);
    double all = 0;
    double in_loops = 0;
    for (profile::NodeId node = 0; node < times.size(); ++node) {
        all += times[node].value;
        if (loops[node].code != nullptr && selection.kind_of(node) != profile::CodeKind::interpreter)
            in_loops += times[node].value;
    }
    return in_loops > kNotable * all;
}

Json loop_table(Context& context, const analysis::Selection& selection) {
    if (!has_notable_loops(selection)) return nullptr;
    const table::Table table = views::loop_view({selection, context.summary}).table;
    Json rows = Json::array();
    LoopKeys::RowsByName rows_by_name;
    for (const table::Row& row : std::span(table.rows).first(std::min(table.rows.size(), kMostLoops))) {
        const auto text = [&](std::string_view name) { return text_in(table, row, name); };
        if (!rows_by_name.try_emplace({text("name"), text("module")}, rows.size()).second) continue;
        Json& loop = rows.emplace_back();
        for (const char* name : {"module", "line", "depth", "bits", "holds", "in"}) loop[name] = text(name);
        loop["name"] = table::without_template_arguments(text("name"));
        if (loop["name"] != text("name")) loop["fullName"] = text("name");
        loop["function"] = text("function");
        loop["vector"] = text("vector_share");
    }
    if (rows.empty()) return nullptr;

    const LoopKeys keys(selection, rows_by_name);
    const auto cells_of = [&](const Owner& owner, std::vector<Cell>& cells) {
        selection.visit_own_charges(owner.threads, profile::kCpuTime, [&](const analysis::Charge& charge) {
            cells.push_back(context.cell_of(charge, keys[charge.node]));
        });
    };
    return {{"rows", std::move(rows)},
            {"keys", keys.keys()},
            {"cube",
             context.minor_cube({.cells_of = cells_of, .rest_of = [](uint32_t) { return 0U; }, .in_seconds = true})}};
}

}  // namespace

Json loops_data(Context& context) {
    const analysis::Filters& filters = context.selection.filters();
    // Among loops, a part of a function's name can mean something else.
    if (!context.profile.has_addresses || !context.profile.machine_code ||
        (!filters.function.empty() && !filters.loops))
        return nullptr;
    const analysis::Selection selection = with_loop_frames(context.selection);
    const Json all = loop_table(context, selection.as_recorded());
    if (all.is_null()) return nullptr;
    return {{"all", all}, {"own", loop_table(context, selection.by_own_code())}};
}

}  // namespace strobo::exports::page

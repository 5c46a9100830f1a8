#include "offline/views/function_columns.h"

#include <fmt/core.h>
#include <stdexcept>

#include "offline/analysis/inlining.h"
#include "offline/table/text.h"

namespace strobo::views {

void require_shown(const analysis::Selection& selection, const std::vector<bool>& chosen, const std::string& name) {
    bool hidden = false;
    for (profile::NodeId node = profile::Node::kFirst; node < selection.profile().nodes.size(); ++node) {
        if (!chosen[selection.function_of(node)]) continue;
        if (selection.holder_of(node) == node && selection.root_of(node) != profile::Node::kStacklessRoot) return;
        hidden = hidden || selection.holder_of(node) != node;
    }
    if (!hidden) return;
    const auto& function =
        selection.profile().functions[std::find(chosen.begin(), chosen.end(), true) - chosen.begin()];
    throw std::runtime_error(table::printable(
        selection.filters().own && function.kind != profile::CodeKind::own
            ? fmt::format("'{}' is not your own code, so --own has no row for it. --function NAME with --own lists "
                          "your functions that call it.",
                          name)
            : fmt::format("'{}' is charged to the exported function that calls it. --offsets keeps it apart.", name)));
}

FunctionColumns::FunctionColumns(const Subject& subject, FunctionOf function_of)
    : profile_(subject.selection.profile()),
      function_of_(std::move(function_of)),
      frame_kinds_(analysis::frame_kinds_by_function(profile_)) {}

void FunctionColumns::add_before_figures(Sheet& sheet) const {
    sheet.add({"name"}, [&](uint32_t group) { return function(group).name; });
    sheet.add({"module"}, [&](uint32_t group) { return module(group); });
    sheet.add({"inlined"}, [&](uint32_t group) { return frame_kind(group) == profile::FrameKind::inlined; });
}

void FunctionColumns::add_after_figures(Sheet& sheet, const KindColumns& kinds,
                                        const std::function<std::string(uint32_t)>& indent_of) const {
    sheet.add({"frame"}, [&](uint32_t group) { return traits_of(frame_kind(group)).name; });
    kinds.add(sheet, [&](uint32_t group) { return function(group).kind; });
    sheet.add({"", "function", table::Unit::symbol}, [&](uint32_t group) {
        const profile::FrameKindTraits& kind = traits_of(frame_kind(group));
        return (indent_of ? indent_of(group) : "") + function(group).name +
               (kind.labelled ? fmt::format(" ({})", kind.name) : "");
    });
    sheet.add({"", "module", table::Unit::text, "", Dispensable::context},
              [&](uint32_t group) { return module(group); });
}

}  // namespace strobo::views

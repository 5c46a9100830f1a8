#include "offline/views/function_columns.h"

#include <fmt/core.h>

#include "offline/analysis/inlining.h"

namespace strobo::views {

FunctionColumns::FunctionColumns(const Subject& subject, FunctionOf function_of)
    : profile_(subject.selection.profile()),
      function_of_(std::move(function_of)),
      frame_kinds_(analysis::frame_kinds_by_function(profile_)) {}

void FunctionColumns::add_before_figures(Sheet& sheet) const {
    sheet.add({"name"}, [&](uint32_t group) { return function(group).name; });
    sheet.add({"module"}, [&](uint32_t group) { return module(group); });
    sheet.add({"inlined"}, [&](uint32_t group) { return frame_kind(group) == profile::FrameKind::inlined; });
}

void FunctionColumns::add_after_figures(Sheet& sheet, const std::function<std::string(uint32_t)>& indent_of) const {
    sheet.add({"frame"}, [&](uint32_t group) { return traits_of(frame_kind(group)).name; });
    sheet.add({"kind"}, [&](uint32_t group) { return name_of(function(group).kind); });
    sheet.add({"", "function", table::Unit::symbol}, [&](uint32_t group) {
        const profile::FrameKindTraits& kind = traits_of(frame_kind(group));
        return (indent_of ? indent_of(group) : "") + function(group).name +
               (kind.labelled ? fmt::format(" ({})", kind.name) : "");
    });
    sheet.add({"", "module", table::Unit::text, "", Dispensable::context},
              [&](uint32_t group) { return module(group); });
}

}  // namespace strobo::views

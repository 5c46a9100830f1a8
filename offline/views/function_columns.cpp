#include "offline/views/function_columns.h"

namespace strobo::views {

FunctionColumns::FunctionColumns(const Subject& subject, FunctionOf function_of)
    : profile_(subject.selection.profile()),
      function_of_(std::move(function_of)),
      ran_alone_(profile_.functions.size()) {
    for (const profile::Location& location : profile_.locations) {
        if (!location.inlined) ran_alone_[location.function] = true;
    }
}

const profile::Function* FunctionColumns::function(uint32_t group) const {
    const profile::FunctionId id = function_of_(group);
    return id < profile_.functions.size() ? &profile_.functions[id] : nullptr;
}

std::string FunctionColumns::name(uint32_t group) const {
    if (const auto* known = function(group)) return known->name;
    return function_of_(group) == kCutStack ? "[unknown callers]" : "[no stack]";
}

table::Cell FunctionColumns::module(uint32_t group) const {
    const auto* known = function(group);
    return known != nullptr ? text_or_missing(profile_.modules[known->module].name) : table::Cell{};
}

bool FunctionColumns::inlined(uint32_t group) const {
    return function(group) != nullptr && !ran_alone_[function_of_(group)];
}

void FunctionColumns::add_data(Sheet& sheet) const {
    sheet.add({"name"}, [&](uint32_t group) { return name(group); });
    sheet.add({"module"}, [&](uint32_t group) { return module(group); });
    sheet.add({"inlined"}, [&](uint32_t group) { return inlined(group); });
}

void FunctionColumns::add_text(Sheet& sheet, const std::function<std::string(uint32_t)>& indent_of) const {
    sheet.add({"", "function", table::Unit::symbol}, [&](uint32_t group) {
        return (indent_of ? indent_of(group) : "") + name(group) + (inlined(group) ? " (inlined)" : "");
    });
    sheet.add({"", "module", table::Unit::text, "", Dispensable::context},
              [&](uint32_t group) { return module(group); });
}

}  // namespace strobo::views

#include <nlohmann/json.hpp>

#include "offline/analysis/inlining.h"
#include "offline/export/page/page_data.h"
#include "offline/table/text.h"

namespace strobo::exports::page {
namespace {

// A name made by templates can run to many kilobytes.
constexpr size_t kLongestName = 500;
constexpr size_t kMostBytesOfNames = 1'500'000;
constexpr size_t kMostMinorCells = 150'000;

}  // namespace

Context::Context(const analysis::Selection& selected, const analysis::Summary& summarised, double room)
    : selection(selected.as_recorded()),
      profile(selected.profile()),
      summary(summarised),
      names(selected.profile()),
      axes(selected),
      room_(room) {}

size_t Context::list(profile::FunctionId function) {
    const auto [entry, added] = indexes_.try_emplace(function, listed_.size() + 1);
    if (added) {
        constexpr size_t kBytesOfSyntax = 80;
        listed_.push_back(function);
        bytes_of_names_ += std::min(profile.functions[function].name.size(), kLongestName) + kBytesOfSyntax;
    }
    return entry->second;
}

std::optional<size_t> Context::index_of(profile::FunctionId function) const {
    const auto entry = indexes_.find(function);
    return entry != indexes_.end() ? std::optional(entry->second) : std::nullopt;
}

bool Context::has_room_for_functions() const { return bytes_of_names_ < budget(kMostBytesOfNames); }

Json Context::listed_functions() const {
    const std::vector<profile::FrameKind> frame_kinds = analysis::frame_kinds_by_function(profile);
    Json functions = Json::array();
    functions.push_back({{"name", "[left out]"}, {"module", ""}, {"frame", "marker"}, {"kind", "other"}});
    for (const profile::FunctionId id : listed_) {
        const std::string& full_name = names.function(id).name;
        const std::string name = table::without_template_arguments(full_name);
        const profile::Module* module = names.module_of(id);
        Json& function =
            functions.emplace_back(Json{{"name", table::cut_end(name, kLongestName)},
                                        {"module", module != nullptr ? table::printable(module->name) : ""},
                                        {"frame", traits_of(frame_kinds[id]).name},
                                        {"kind", name_of(profile.functions[id].kind)}});
        if (name != full_name) function["fullName"] = table::cut_end(full_name, kLongestName);
        if (profile.functions[id].marker == profile::Marker::unknown_callers) function["hidesCallers"] = true;
    }
    return functions;
}

Json Context::minor_cube(Cube cube) {
    cube.most_cells = budget(kMostMinorCells);
    return cube_data(cube, axes, packer);
}

}  // namespace strobo::exports::page

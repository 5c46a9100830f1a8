#include "offline/findings/finding.h"

#include <fmt/core.h>

#include "offline/symbols/names.h"
#include "offline/table/text.h"

namespace strobo::findings {

Place Place::of_function(const profile::Profile& profile, profile::NodeId node) {
    const profile::Function& function = profile.function_at(node);
    Place place{function.name.substr(0, function.name.find(" " + std::string(symbols::kRegionWithoutParent)))};
    // GCC gives a region's body no line, but the function that opened it has one.
    const profile::Function& caller = profile.function_at(profile.nodes[node].parent);
    const profile::Function& defined = function.line == 0 && caller.name == place.function ? caller : function;
    if (defined.file) place.file = profile.files[*defined.file].path, place.line = defined.line;
    return place;
}

Place Place::of_call(const profile::Profile& profile, profile::NodeId node) {
    Place place = of_function(profile, node);
    if (const profile::Frame& frame = profile.frame_at(node); frame.file && frame.line != 0)
        place.file = profile.files[*frame.file].path, place.line = frame.line, place.is_call = true;
    return place;
}

std::string Place::label() const {
    const std::string name = table::without_template_arguments(function);
    if (line == 0) return name;
    return fmt::format("{} ({}{}:{})", name, is_call ? "" : "defined at ", file.substr(file.rfind('/') + 1), line);
}

}  // namespace strobo::findings

#pragma once

#include "offline/views/view.h"

namespace strobo::views {

/// The profile must have loop frames.
View loop_view(const Subject& shown);
/// The profile must have addresses. Throws if the function's code is not known.
View assembly_view(const Subject& shown, const std::string& function);

}  // namespace strobo::views

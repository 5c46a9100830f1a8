#pragma once

#include <stdexcept>
#include <string>

#include "runtime/libstrobo/include/strobo.h"

namespace strobo::regions {

/// Becomes a call's result, and its text that of strobo_last_error.
struct Failure : std::runtime_error {
    Failure(strobo_error error, const std::string& text) : std::runtime_error(text), code(error) {}
    strobo_error code;
};

}  // namespace strobo::regions

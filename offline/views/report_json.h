#pragma once

#include "offline/findings/findings.h"
#include "offline/views/view.h"

namespace strobo::views {

/// The whole JSON document of a view.
std::string report_json(const Subject& subject, const findings::Diagnosis& diagnosis, const std::string& by,
                        const table::Table& rows);

}  // namespace strobo::views

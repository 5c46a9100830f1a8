#pragma once

#include <istream>

#include "offline/views/report.h"

namespace strobo::stored_report {

/// One zstd frame. Another release may draw other conclusions from a profile, so the frame names the one that wrote it.
std::string compress_draft(views::Draft draft, std::string release = STROBO_VERSION);

/// Missing if it is damaged, or another release's. Any other is safe to lay out.
std::optional<views::Draft> decompress_draft(std::istream& frame);

/// The same two for a report as JSON, which needs no laying out.
std::string compress_json(views::Report report);
std::optional<views::Report> decompress_json(std::istream& frame);

}  // namespace strobo::stored_report

#pragma once
// Why a job was slow, and what to change. docs/reference/findings.md has the causes and the method.

#include "offline/analysis/header.h"
#include "offline/findings/efficiency.h"
#include "offline/findings/finding.h"

namespace strobo::findings {

struct Diagnosis {
    std::vector<Finding> findings;  ///< The costliest first. A healthy job has none.
    std::optional<Efficiency> efficiency;
};

Diagnosis diagnose(const analysis::Selection& shown);

/// A report's header, with the findings after the lines that say what ran.
std::vector<analysis::HeaderLine> header_with(const Diagnosis& diagnosis, const analysis::Selection& selection,
                                              const analysis::Summary& summary);

}  // namespace strobo::findings

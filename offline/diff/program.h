#pragma once
// Whether two runs are of one program, which may have been rebuilt or renamed in between.

#include <map>
#include <string>
#include <vector>

#include "offline/analysis/selection.h"

namespace strobo::diff {

/// That of a run's busiest process.
struct Program {
    std::string name;  ///< Of its file.
    std::string build_id;
    std::vector<std::string> command;
    /// By function: the samples in the user's own code, or in any code where the user's own has too few.
    std::map<std::string, double> samples;
};

Program program_of(const analysis::Selection& selection);

/// By the code that they ran. Their names count only where that leaves it open.
bool are_different(const Program& one, const Program& other);

}  // namespace strobo::diff

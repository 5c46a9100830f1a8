#pragma once

#include "offline/profile/machine_code.h"

namespace strobo::analysis {

constexpr char kSkidNote[] = "Time lands just after a slow instruction, so look at the ones above a costly row.";

struct ListedInstruction {
    uint64_t address = 0, end = 0;
    std::string text;  ///< With the name of what it calls.
    profile::LineRun source;
    std::vector<uint32_t> loops;  ///< Those around it, from the outermost.
};

/// Its entry's part comes first. Empty for a function whose bytes were not kept.
std::vector<ListedInstruction> assembly_of(const profile::FunctionCode& code);

}  // namespace strobo::analysis

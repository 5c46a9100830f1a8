#include "offline/analysis/assembly.h"

#include <algorithm>

#include "offline/machine_code/decoder.h"

namespace strobo::analysis {

std::vector<ListedInstruction> assembly_of(const profile::FunctionCode& code) {
    const machine_code::Decoder decoder(code.architecture);
    std::vector<ListedInstruction> listing;
    auto callees = code.callees;
    std::ranges::sort(callees);
    for (const profile::CodePart& part : code.parts) {
        for (machine_code::Instruction& one : decoder.all_of(part.bytes, part.start)) {
            const auto callee = std::ranges::lower_bound(callees, std::pair(one.address, std::string()));
            if (callee != callees.end() && callee->first == one.address) one.text += " <" + callee->second + ">";
            const auto run = std::ranges::upper_bound(code.lines, one.address, {}, &profile::LineRun::address);
            listing.push_back({one.address, one.end(), std::move(one.text),
                               run != code.lines.begin() ? run[-1] : profile::LineRun(), code.loops_at(one.address)});
        }
    }
    return listing;
}

}  // namespace strobo::analysis

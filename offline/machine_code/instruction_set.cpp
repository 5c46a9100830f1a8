#include "offline/machine_code/instruction_set.h"

#include <fmt/core.h>

namespace strobo::machine_code {

void set_target(Instruction& instruction, uint64_t target) {
    instruction.target = target;
    instruction.text.resize(instruction.text.rfind(' ') + 1);
    instruction.text += fmt::format("{:#x}", target);
}

std::vector<const Instruction*> leading_to(std::span<const Instruction> code, size_t last, size_t most) {
    std::vector<const Instruction*> found;
    while (last-- > 0 && found.size() < most && (code[last].flow == Flow::next || code[last].flow == Flow::branch))
        found.push_back(&code[last]);
    return found;
}

std::vector<const Instruction*> nearest_first(std::span<const Instruction> code, size_t last) {
    std::vector<const Instruction*> order;
    for (size_t at = last; at-- > 0;) order.push_back(&code[at]);
    for (size_t at = last + 1; at < code.size(); ++at) order.push_back(&code[at]);
    return order;
}

}  // namespace strobo::machine_code

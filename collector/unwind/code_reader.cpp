#include "collector/unwind/code_reader.h"

#include <algorithm>

#include "collector/system/architecture.h"

namespace strobo::collector {

X86Instruction CodeReader::at(uintptr_t address) noexcept {
    if (!held_.holds(address) || (address + X86Instruction::kMaxSize > held_.end && !ends_at_hole_)) fill(address);
    if (!held_.holds(address)) return {};
    return decode_x86({bytes_ + (address - held_.start), held_.end - address});
}

void CodeReader::fill(uintptr_t address) noexcept {
    size_t size = sizeof bytes_;
    ends_at_hole_ = !copy_if_readable(bytes_, address, size);
    if (ends_at_hole_) size = std::min(size, kSmallestPage - address % kSmallestPage);
    held_ = {address, !ends_at_hole_ || copy_if_readable(bytes_, address, size) ? address + size : address};
}

uintptr_t target_of(const X86Instruction& instruction, uintptr_t next) noexcept {
    using enum X86Instruction::Action;
    const auto action = instruction.action;
    if (action == call_computed || action == jump_computed) return 0;
    const uintptr_t named = next + instruction.offset;
    return action == call_by_slot || action == jump_by_slot ? read_or_zero<uintptr_t>(named) : named;
}

std::optional<CallSite> call_before(uintptr_t address) noexcept {
    if constexpr (kHasLinkRegister) {
        const auto instruction = read_or_zero<uint32_t>(address - 4);
        if (instruction >> 26 == 0x25) return CallSite{true};                  // bl
        if ((instruction & 0xfefff000) == 0xd63f0000) return CallSite{false};  // blr, blraa
        return std::nullopt;
    }
    using enum X86Instruction::Action;
    constexpr size_t kLongestCall = 7;  // Without its prefixes.
    uint8_t room[kLongestCall];
    std::span bytes(room, kLongestCall);
    if (!copy_if_readable(room, address - bytes.size(), bytes.size())) {
        bytes = bytes.first(std::min(kLongestCall, (address - 1) % kSmallestPage + 1));
        if (!copy_if_readable(room, address - bytes.size(), bytes.size())) return std::nullopt;
    }
    std::optional<CallSite> found;
    for (size_t size = 2; size <= bytes.size(); ++size) {
        const X86Instruction instruction = decode_x86(bytes.last(size));
        const auto action = instruction.action;
        if (instruction.size != size || (action != call && action != call_by_slot && action != call_computed)) continue;
        // With two readings, neither can be relied on.
        if (found && (found->is_direct || action == call)) return CallSite{false};
        found = CallSite{action == call, target_of(instruction, address)};
    }
    return found;
}

}  // namespace strobo::collector

#include "collector/unwind/rule_cache.h"

#include "collector/system/architecture.h"
#include "collector/system/claim.h"
#include "collector/unwind/libunwind/find_rule.h"

namespace strobo::collector {
namespace {

Claim libunwind_claim;

Rule rule_for_code(uintptr_t address, Rule described) noexcept {
    const KnownCode code = recognise_code(address);
    if (code == KnownCode::signal_return) return {Rule::Kind::signal_return};
    if (code == KnownCode::other) return described;
    if (kHasLinkRegister) return {Rule::Kind::return_in_link_register};
    return {.kind = Rule::Kind::return_on_stack, .frame_offset = sizeof address, .return_offset = -int{sizeof address}};
}

}  // namespace

Rule learn_rule(format::Frame frame, const UnwindTables& tables, uintptr_t address, bool stays_mapped) noexcept {
    if (!libunwind_claim.take_within(200 * kMicrosecond)) return {};
    Rule rule{};
    if (!rule_cache.find(frame, rule)) {
        rule = find_rule(tables, address, stays_mapped);
        if (rule.kind == Rule::Kind::unknown) rule = rule_for_code(address, rule);
        rule_cache.insert(frame, rule);
    }
    libunwind_claim.release();
    return rule;
}

void release_unwinder_after_fork() noexcept {
    if (!libunwind_claim.try_take()) restart_libunwind();
    libunwind_claim.release();
}

}  // namespace strobo::collector

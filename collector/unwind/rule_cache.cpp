#include "collector/unwind/rule_cache.h"

#include <algorithm>

#include "collector/system/architecture.h"
#include "collector/system/claim.h"
#include "collector/unwind/libunwind/find_rule.h"

namespace strobo::collector {
namespace {

/// Covers libunwind, the inference and writes to the cache.
Claim learning_claim;
constexpr Nanoseconds kLearningPatience = 200 * kMicrosecond;

Rule described_rule(const RuleQuery& query, uintptr_t address, const FileTables* file) noexcept {
    Rule rule = find_rule(query.module.tables, address, query.module.permanent, query.extra_register);
    if (file == nullptr) return rule;
    const uintptr_t linked_address = address - query.module.bias;
    if (!rule.is_described()) rule = find_rule(file->eh_frame, linked_address, query.extra_register);
    if (!rule.is_described()) rule = find_rule(file->debug_frame, linked_address, query.extra_register);
    return rule;
}

Rule inferred_rule(const RuleQuery& query) noexcept {
    // Enough for the longest kernels of OpenBLAS, and under a millisecond.
    constexpr int kMaxInstructions = 20000;
    return infer_rule(
        {query.registers, !query.was_interrupted, query.extra_register, query.module.extent, kMaxInstructions});
}

/// In a function that realigns the stack, GCC describes the saved registers by the frame pointer, and goes on doing
/// so after the epilogue has restored that.
bool may_outlast_frame_pointer(const Rule& rule) noexcept {
    return rule.base_register() != kFpRegister && rule.fp == Rule::Saved::near_fp;
}

Rule rule_from_any_source(const RuleQuery& query, uintptr_t address) noexcept {
    const FileTables* file = file_tables_of(query.module.id);
    const Rule described = described_rule(query, address, file);
    if (described.is_described() && !may_outlast_frame_pointer(described)) return described;

    const KnownCode code = recognise_code(address);
    if (code == KnownCode::signal_return) return {Rule::Kind::signal_return};
    if (code == KnownCode::goroutine_start) return {Rule::Kind::outermost};
    if (code == KnownCode::frameless) {
        return {.kind = Rule::Kind::return_in_register, .base = kSpRegister, .return_offset = kExtraRegister};
    }
    const Rule inferred = inferred_rule(query);
    if (inferred.is_from_code()) return inferred;
    if (described.is_described()) return described;
    return {file == nullptr ? Rule::Kind::unknown_without_file : Rule::Kind::unknown};
}

/// No module has the id 0, so these keys are free.
format::Frame key_by_content(const CodeToLeave& code) noexcept {
    uint64_t words[32];
    const uintptr_t pc = code.registers.pc, page = pc & ~(kSmallestPage - 1);
    const uintptr_t start = std::clamp(pc - sizeof words / 4, page, page + kSmallestPage - sizeof words);
    if (!copy_if_readable(words, start, sizeof words)) return format::kNoFrame;
    uint64_t hash = pc << 6 | code.extra_register << 1 | (code.follows_call ? 1 : 0);
    for (const uint64_t word : words) hash = (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15;
    return format::Frame::of(0, hash >> (64 - format::Frame::kOffsetBits));
}

}  // namespace

Rule learn_rule(const RuleQuery& query) noexcept {
    if (!learning_claim.take_within(kLearningPatience)) {
        ++rules_put_off;
        return {};
    }
    const uintptr_t address = query.registers.pc - (query.was_interrupted ? 0 : 1);
    const format::Frame key = rule_key(query.module.frame_at(address), query.extra_register);
    Rule rule{};
    if (!rule_cache.find(key, rule) || is_outdated(rule, query.module)) {
        rule = rule_from_any_source(query, address);
        rule_cache.insert(key, rule);
    }
    learning_claim.release();
    return rule;
}

Rule rule_for_generated_code(const CodeToLeave& code) noexcept {
    const format::Frame key = key_by_content(code);
    Rule rule{};
    if (key == format::kNoFrame || rule_cache.find(key, rule)) return rule;
    if (!learning_claim.take_within(kLearningPatience)) return {};
    rule = infer_rule(code);
    rule_cache.insert(key, rule);
    learning_claim.release();
    return rule;
}

void release_unwinder_after_fork() noexcept {
    if (!learning_claim.try_take()) restart_libunwind();
    learning_claim.release();
}

}  // namespace strobo::collector

#include "collector/unwind/recovery.h"

#include "collector/unwind/code_reader.h"
#include "collector/unwind/rule_cache.h"

namespace strobo::collector {
namespace {

enum class CallKind : uint8_t { direct, indirect, goroutine, none };

constexpr int kCallSiteBits = 8;
/// The calls that walks have lately returned to: by their kind.
std::atomic<uint64_t> call_sites[static_cast<size_t>(CallKind::none)][1 << kCallSiteBits];

CallKind read_call_kind(uintptr_t address, uintptr_t fiber_start) noexcept {
    if (const auto call = call_before(address)) return call->is_direct ? CallKind::direct : CallKind::indirect;
    const KnownCode code = recognise_code(address - 1);
    if (code == KnownCode::goroutine_start) return CallKind::goroutine;
    return address == fiber_start || code == KnownCode::signal_return ? CallKind::indirect : CallKind::none;
}

/// How the function that returns to `address` was entered. `module` is the one around that, if any.
CallKind entry_from(uintptr_t address, const Module* module, uintptr_t fiber_start) noexcept {
    const uint64_t key = module != nullptr ? module->frame_at(address).bits : address;
    const size_t slot = key * 0x9e3779b97f4a7c15 >> (64 - kCallSiteBits);
    for (size_t kind = 0; kind < std::size(call_sites); ++kind) {
        if (call_sites[kind][slot].load(std::memory_order_relaxed) == key) return static_cast<CallKind>(kind);
    }
    const CallKind kind = read_call_kind(address, fiber_start);
    if (kind != CallKind::none) call_sites[static_cast<size_t>(kind)][slot].store(key, std::memory_order_relaxed);
    return kind;
}

}  // namespace

Recovery::Outcome Recovery::step(Cursor& cursor, Rule rule, bool in_module, size_t depth) noexcept {
    cursor.distrust_stack();
    if (!in_module) rule = rule_for_generated(cursor);
    if (rule.kind != Rule::Kind::inferred && certain_depth_ == 0) certain_depth_ = depth;
    if (rule.is_from_code()) {
        Cursor caller = cursor;
        if (caller.step(rule) && entry_from(caller.pc(), module_at(caller.address()), fiber_start_) != CallKind::none) {
            cursor = caller;
            return Outcome::caller;
        }
    }
    if (certain_depth_ == 0) certain_depth_ = depth;
    const Outcome outcome = guess(cursor, in_module);
    has_gap_ |= outcome == Outcome::gap;
    return outcome;
}

Rule Recovery::rule_for_generated(const Cursor& cursor) noexcept {
    constexpr int kMaxInstructions = 1000;
    if (kHasLinkRegister || generated_inferences_ >= kMaxGeneratedInferences) return {};
    const Rule rule = rule_for_generated_code(
        {cursor.registers(), !cursor.was_interrupted(), cursor.extra_register(), {0, UINTPTR_MAX}, kMaxInstructions});
    // A compiler that keeps a frame pointer in one function keeps it in the others.
    const bool worth_going_on = rule.is_from_code() && rule.base != kFpRegister;
    generated_inferences_ = worth_going_on ? generated_inferences_ + 1 : kMaxGeneratedInferences;
    return rule;
}

Recovery::Outcome Recovery::guess(Cursor& cursor, bool in_module) noexcept {
    reached_end_ = cursor.fp() == 0;
    const bool has_called = !cursor.was_interrupted();
    if (!cursor.step_by_frame_pointer()) return Outcome::stuck;
    // A function that keeps no frame pointer leaves that of some outer function, and the callers between are lost.
    // Generated code nearly always keeps one.
    const Outcome usual = in_module ? Outcome::gap : Outcome::caller;
    const Module* caller = module_at(cursor.address());
    if (caller == nullptr) return usual;
    const CallKind kind = entry_from(cursor.pc(), caller, fiber_start_);
    if (kind == CallKind::none) {
        reached_end_ = cursor.fp() == 0;
        return Outcome::stuck;
    }
    // A goroutine's first function often never returns, and every function of Go's that calls keeps a frame pointer.
    if (kind == CallKind::goroutine && has_called) return Outcome::caller;
    // A module can't call generated code directly.
    return kind == CallKind::direct ? Outcome::gap : usual;
}

const Module* Recovery::module_at(uintptr_t address) noexcept {
    return may_learn_ ? modules_.find(address) : modules_.find_known(address);
}

}  // namespace strobo::collector

#include "collector/unwind/symbolic.h"

#include <bit>

#include "collector/system/architecture.h"

namespace strobo::collector {
namespace {

template <typename Narrow>
bool narrow(int64_t value, Narrow& result) noexcept {
    result = static_cast<Narrow>(value);
    return result == value;
}

bool is_from_register(Symbolic value) noexcept { return value.origin >= 0 && value.origin < kRegisterCount; }

bool find_base(const SymbolicCaller& caller, Rule& rule) noexcept {
    if (is_from_register(caller.sp)) {
        rule.base = static_cast<uint8_t>(caller.sp.origin);
        return narrow(caller.sp.offset, rule.frame_offset);
    }
    const Symbolic place = caller.place_of({caller.sp.origin, 0});
    Rule::StoredFrame stored{};
    if (!is_from_register(place) || !narrow(place.offset, stored.place) || !narrow(caller.sp.offset, stored.added)) {
        return false;
    }
    rule.base = static_cast<uint8_t>(place.origin | Rule::kStored);
    rule.frame_offset = std::bit_cast<int32_t>(stored);
    return true;
}

Rule::Saved find_saved(const SymbolicCaller& caller, Symbolic value, int number, Symbolic return_place,
                       int16_t& offset) noexcept {
    if (is_from_register(value) && value.offset == 0) {
        offset = static_cast<int16_t>(value.origin);
        return value.origin == number ? Rule::Saved::unchanged : Rule::Saved::in_register;
    }
    const Symbolic place = caller.place_of(value);
    if (place.origin == return_place.origin && narrow(place.offset - return_place.offset, offset)) {
        return Rule::Saved::near_return;
    }
    if (!narrow(place.offset, offset)) return Rule::Saved::lost;
    if (place.origin == kFpRegister) return Rule::Saved::near_fp;
    return place.origin == kSpRegister ? Rule::Saved::near_sp : Rule::Saved::lost;
}

}  // namespace

Rule rule_for(const SymbolicCaller& caller) noexcept {
    Rule rule{};
    if (!find_base(caller, rule)) return {};
    Symbolic return_place = caller.place_of(caller.pc);
    if (is_from_register(caller.pc) && caller.pc.offset == 0) {
        rule.kind = Rule::Kind::return_in_register;
        rule.return_offset = caller.pc.origin;
        return_place = caller.sp.plus(rule.return_offset);
    } else if (return_place.origin == caller.sp.origin &&
               narrow(return_place.offset - caller.sp.offset, rule.return_offset)) {
        rule.kind = Rule::Kind::return_on_stack;
    } else {
        return {};
    }
    rule.fp = find_saved(caller, caller.fp, kFpRegister, return_place, rule.fp_offset);
    rule.extra = find_saved(caller, caller.extra, caller.extra_register, return_place, rule.extra_offset);
    return rule;
}

}  // namespace strobo::collector

#include "collector/unwind/symbolic_machine.h"

namespace strobo::collector {
namespace {

constexpr int64_t kPushedBytes = sizeof(uintptr_t);

}  // namespace

void SymbolicMachine::start(const Registers& real, int extra_register) noexcept {
    real_ = real;
    extra_register_ = extra_register;
    state.load_count = state.store_count = 0;
    int number = 0;
    for (Symbolic& value : state.registers) value = {number++, 0};
}

bool SymbolicMachine::execute(const X86Instruction& instruction) noexcept {
    using enum X86Instruction::Action;
    for (unsigned spoiled = instruction.spoiled; spoiled != 0; spoiled &= spoiled - 1) set(__builtin_ctz(spoiled), {});
    const Symbolic from = get(instruction.from), to = get(instruction.to);
    switch (instruction.action) {
        case copy:
            set(instruction.to, from.plus(instruction.offset));
            return true;
        case load:
            set(instruction.to, read(from.plus(instruction.offset)));
            return true;
        case store:
            return write(to.plus(instruction.offset), from);
        case exchange:
            set(instruction.to, from);
            set(instruction.from, to);
            return true;
        case push:
            return push_word(from);
        case push_loaded:
            return push_word(read(from.plus(instruction.offset)));
        case pop:
            set(instruction.to, pop_word());
            return true;
        case X86Instruction::Action::leave:
            set(kSpRegister, get(kFpRegister));
            set(kFpRegister, pop_word());
            return true;
        default:
            return true;
    }
}

SymbolicCaller SymbolicMachine::leave(int32_t popped) noexcept {
    const Symbolic pc = pop_word();
    return {pc, sp().plus(popped), get(kFpRegister), get(extra_register_), extra_register_, {loads_, state.load_count}};
}

void SymbolicMachine::set(int number, Symbolic value) noexcept {
    // A realigned stack pointer gets a name, so that what is stored through it can be found again.
    if (number == kSpRegister && value.origin == Symbolic::kUnknown) value = new_origin({});
    if (number >= 0) state.registers[number] = value;
}

Symbolic SymbolicMachine::new_origin(Symbolic place) noexcept {
    if (state.load_count == kMaxLoads) return {};
    loads_[state.load_count] = place;
    return {Symbolic::kFirstLoad + static_cast<int>(state.load_count++), 0};
}

/// A prologue may push what the epilogue reads through the frame pointer. Only real values show that.
Symbolic SymbolicMachine::comparable(Symbolic place) const noexcept {
    if (place.origin != kFpRegister && place.origin != extra_register_) return place;
    const uintptr_t base = place.origin == kFpRegister ? real_.fp : real_.extra;
    return {kSpRegister, static_cast<int64_t>(base - real_.sp + place.offset)};
}

Symbolic SymbolicMachine::read(Symbolic place) noexcept {
    if (place.origin == Symbolic::kUnknown) return {};
    const Symbolic wanted = comparable(place);
    for (size_t i = state.store_count; i-- > 0;) {
        if (stores_[i].place == wanted) return stores_[i].value;
    }
    return new_origin(place);
}

bool SymbolicMachine::write(Symbolic place, Symbolic value) noexcept {
    if (place.origin == Symbolic::kUnknown) return true;
    if (state.store_count == kMaxStores) return false;
    stores_[state.store_count++] = {comparable(place), value};
    return true;
}

bool SymbolicMachine::push_word(Symbolic value) noexcept {
    set(kSpRegister, sp().plus(-kPushedBytes));
    return write(sp(), value);
}

Symbolic SymbolicMachine::pop_word() noexcept {
    const Symbolic value = read(sp());
    set(kSpRegister, sp().plus(kPushedBytes));
    return value;
}

}  // namespace strobo::collector

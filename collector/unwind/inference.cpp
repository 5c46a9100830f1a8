#include "collector/unwind/inference.h"

#include <algorithm>

#include "collector/system/own_memory.h"
#include "collector/unwind/code_reader.h"
#include "collector/unwind/loader.h"
#include "collector/unwind/symbolic_machine.h"

namespace strobo::collector {
namespace {

/// The jumps that a search has already taken.
class SeenAddresses {
public:
    void clear() noexcept {
        ++round_;
        count_ = 0;
    }

    [[nodiscard]] bool is_full() const noexcept { return count_ == kSlots / 2; }

    /// False if it was there, or if there is no room.
    bool add(uintptr_t address) noexcept {
        if (is_full()) return false;
        for (size_t slot = address * 0x9e3779b97f4a7c15 >> 32;; ++slot) {
            Slot& entry = slots_[slot % kSlots];
            if (entry.round == round_ && entry.low_bits == static_cast<uint32_t>(address)) return false;
            if (entry.round == round_) continue;
            entry = {round_, static_cast<uint32_t>(address)};
            ++count_;
            return true;
        }
    }

private:
    static constexpr size_t kSlots = 2048;
    struct Slot {
        uint32_t round, low_bits;
    };

    uint32_t round_;
    size_t count_;
    Slot slots_[kSlots];
};

/// Whether a function returns. What follows a call that doesn't is unrelated code, with another frame.
enum class Returns : uint8_t { never, perhaps, surely };

/// A depth-first search for paths to a `ret`. Any path will do, even one that the data would never take: a function has
/// the same frame at an instruction however it gets there.
class ReturnSearch {
public:
    struct Limits {
        AddressRange extent;
        int* instructions_left;
        /// Otherwise, a jump by a slot is taken for a tail call, and so for a `ret`.
        bool follows_slots;
    };

    /// Calls `found` with the caller as each `ret` leaves it, until that returns true. `passes` is asked about the
    /// target of each call on the way.
    template <typename Passes, typename Found>
    bool run(const CodeToLeave& code, const Limits& limits, Passes passes, Found found) noexcept {
        limits_ = limits;
        reader_.forget();
        seen_.clear();
        machine_.start(code.registers, code.extra_register);
        place_ = {code.registers.pc, code.follows_call ? machine_.sp() : Symbolic{}};
        is_exhaustive_ = true;
        for (fork_count_ = 0;; place_ = forks_[--fork_count_].place, machine_.state = forks_[fork_count_].state) {
            const auto popped = follow_path(passes);
            if (popped && has_kept_frame() && found(machine_.leave(*popped))) return true;
            if (fork_count_ == 0) return false;
        }
    }

    /// Whether the last search, which failed, has seen every path.
    [[nodiscard]] bool was_exhaustive() const noexcept { return is_exhaustive_ && !seen_.is_full(); }

private:
    static constexpr size_t kMaxForks = 128;

    struct Place {
        uintptr_t pc;
        Symbolic sp_at_call;  ///< The highest so far.
    };
    struct Fork {
        Place place;
        SymbolicMachine::State state;
    };

    /// The number of further bytes that its `ret` pops, if it comes to one.
    template <typename Passes>
    std::optional<int32_t> follow_path(Passes passes) noexcept {
        using enum X86Instruction::Action;
        while (--*limits_.instructions_left >= 0 && limits_.extent.holds(place_.pc)) {
            const X86Instruction instruction = reader_.at(place_.pc);
            const auto action = instruction.action;
            if (action == stop) return std::nullopt;
            if (action == ret) return instruction.offset;
            if (action == jump_by_slot && !limits_.follows_slots) return 0;
            if (action == jump_computed || !machine_.execute(instruction)) break;
            place_.pc += instruction.size;
            if (action == call || action == call_by_slot || action == call_computed) {
                if (!passes(target_of(instruction, place_.pc))) return std::nullopt;
                note_call();
            } else if (action == branch || action == jump || action == jump_by_slot) {
                if (!seen_.add(place_.pc)) return std::nullopt;
                const uintptr_t target = target_of(instruction, place_.pc);
                place_.pc = action == branch ? fork(target) : target;
            }
        }
        is_exhaustive_ = false;
        return std::nullopt;
    }

    /// Takes the way forwards first, since that is where the end usually is.
    uintptr_t fork(uintptr_t target) noexcept {
        if (const auto whole_loop = loop_that_moves_sp(target); whole_loop && machine_.execute(*whole_loop)) {
            return place_.pc;
        }
        if (fork_count_ < kMaxForks) {
            forks_[fork_count_++] = {{std::min(target, place_.pc), place_.sp_at_call}, machine_.state};
        } else {
            is_exhaustive_ = false;
        }
        return std::max(target, place_.pc);
    }

    /// Such a loop probes or fills a large frame, and is the exception to "the same frame however it gets there".
    /// It amounts to a copy into the stack pointer: of the register that it compares with that, or of nothing known.
    std::optional<X86Instruction> loop_that_moves_sp(uintptr_t start) noexcept {
        using enum X86Instruction::Action;
        constexpr uintptr_t kLongest = 40;
        if (place_.pc - start > kLongest) return std::nullopt;
        X86Instruction whole_loop{.action = copy, .to = kSpRegister};
        int64_t moved = 0;
        for (uintptr_t at = start; at < place_.pc;) {
            const X86Instruction instruction = reader_.at(at);
            const auto action = instruction.action;
            if (action == stop || action == ret || action == jump || action == jump_by_slot ||
                action == jump_computed) {
                return std::nullopt;
            }
            if (action == compare && instruction.to == kSpRegister) whole_loop.from = instruction.from;
            if (action == compare && instruction.from == kSpRegister) whole_loop.from = instruction.to;
            if (action == copy && instruction.to == kSpRegister) moved += instruction.offset;
            if (action == push || action == push_loaded) moved -= kWord;
            if (action == pop) moved += kWord;
            at += instruction.size;
        }
        return moved != 0 ? std::optional(whole_loop) : std::nullopt;
    }

    void note_call() noexcept {
        const Symbolic sp = machine_.sp();
        Symbolic& highest = place_.sp_at_call;
        if (highest.origin == Symbolic::kUnknown || (highest.origin == sp.origin && highest.offset < sp.offset)) {
            highest = sp;
        }
    }

    /// A function that calls has a frame. Without one, the path has run past a call that never returns, and on through
    /// the whole of the next function.
    [[nodiscard]] bool has_kept_frame() const noexcept {
        return machine_.sp().origin != place_.sp_at_call.origin || machine_.sp().offset > place_.sp_at_call.offset;
    }

    static constexpr int64_t kWord = sizeof(uintptr_t);

    Limits limits_;
    bool is_exhaustive_;
    Place place_;
    size_t fork_count_;
    CodeReader reader_;
    SeenAddresses seen_;
    SymbolicMachine machine_;
    Fork forks_[kMaxForks];
};

Rule inferred_from(SymbolicCaller caller) noexcept {
    constexpr int64_t kWord = sizeof(uintptr_t);
    // An interpreter's frame drops a varying number of arguments, but its callers go by the frame pointer too.
    const Symbolic return_place = caller.place_of(caller.pc);
    if (return_place == Symbolic{kFpRegister, kWord} && caller.sp.origin != kFpRegister) {
        caller.sp = return_place.plus(kWord);
    }
    Rule rule = rule_for(caller);
    // Code that takes its stack pointer from an argument switches fibers, and does not return to its caller.
    constexpr int kRsi = 4, kRdi = 5;
    const bool switches = rule.base_register() == kRsi || rule.base_register() == kRdi;
    if (rule.kind != Rule::Kind::return_on_stack || switches) return {};
    rule.kind = Rule::Kind::inferred;
    return rule;
}

class Inference {
public:
    Rule infer(const CodeToLeave& code) noexcept {
        instructions_left_ = callee_instructions_left_ = code.max_instructions;
        Returns this_call = Returns::surely;
        if (code.follows_call) {
            const auto call = call_before(code.registers.pc);
            this_call = call ? find_if_returns(call->target) : Returns::never;
        }
        if (this_call == Returns::never) return {};
        Rule rule = surest_rule(code);
        if (rule.is_from_code() && this_call != Returns::surely) rule.kind = Rule::Kind::presumed;
        return rule;
    }

private:
    Rule surest_rule(const CodeToLeave& code) noexcept {
        Rule rule{};
        const auto found = [&](const SymbolicCaller& caller) {
            rule = inferred_from(caller);
            return rule.kind == Rule::Kind::inferred;
        };
        bool met_call = false;
        const auto passes_none = [&](uintptr_t /*target*/) {
            met_call = true;
            return false;
        };
        const auto passes_sure = [&](uintptr_t target) { return returns(target, code) == Returns::surely; };
        const auto passes_most = [&](uintptr_t target) { return returns(target, code) != Returns::never; };
        const ReturnSearch::Limits limits{code.extent, &instructions_left_, false};
        if (own_.run(code, limits, passes_none, found) || !met_call) return rule;
        if (own_.run(code, limits, passes_sure, found)) return rule;
        if (own_.run(code, limits, passes_most, found)) rule.kind = Rule::Kind::presumed;
        return rule;
    }

    Returns returns(uintptr_t function, const CodeToLeave& code) noexcept {
        // Generated code can change, and a module's only by being unloaded.
        if (code.extent.start == 0) return find_if_returns(function);
        const uint32_t unloads = unload_count.load(std::memory_order_relaxed);
        Callee& known = callees_[(function * 0x9e3779b97f4a7c15 >> 32) % std::size(callees_)];
        if (known.function == function && known.unloads == unloads && function != 0) return known.returns;
        const Returns answer = find_if_returns(function);
        if (callee_instructions_left_ > 0) known = {function, unloads, answer};
        return answer;
    }

    /// From a function's start, a `ret` is its own only if it leaves the stack and the saved registers as they were.
    Returns find_if_returns(uintptr_t function) noexcept {
        // A compiler takes it that a call through a pointer returns, and so continues the function after it.
        if (function == 0) return Returns::surely;
        constexpr int kMaxForOne = 2000;
        int left = std::min(kMaxForOne, callee_instructions_left_);
        callee_instructions_left_ -= left;
        bool may_be_own = false;
        const auto is_own = [&](const SymbolicCaller& caller) {
            const bool is_balanced = caller.sp == Symbolic{kSpRegister, sizeof(uintptr_t)};
            may_be_own |= is_balanced || caller.sp.origin != kSpRegister;
            return is_balanced && caller.fp == Symbolic{kFpRegister, 0} && caller.extra == Symbolic{kExtraRegister, 0};
        };
        const auto passes_all = [](uintptr_t /*target*/) { return true; };
        const CodeToLeave code{{function, kMadeUpSp}, false, kExtraRegister};
        const bool found = callee_.run(code, {{0, UINTPTR_MAX}, &left, true}, passes_all, is_own);
        callee_instructions_left_ += std::max(left, 0);
        if (found) return Returns::surely;
        return callee_.was_exhaustive() && !may_be_own ? Returns::never : Returns::perhaps;
    }

    static constexpr uintptr_t kMadeUpSp = uintptr_t{1} << 40;

    struct Callee {
        uintptr_t function;
        uint32_t unloads;
        Returns returns;
    };

    Callee callees_[1024];
    int instructions_left_, callee_instructions_left_;
    ReturnSearch own_, callee_;
};

/// Too large for a stack, and most programs never need it.
Inference* shared_inference;

}  // namespace

Rule infer_rule(const CodeToLeave& code) noexcept {
    if constexpr (kHasLinkRegister) return {};
    if (shared_inference == nullptr) shared_inference = static_cast<Inference*>(map_pages(sizeof(Inference)));
    return shared_inference != nullptr ? shared_inference->infer(code) : Rule{};
}

}  // namespace strobo::collector

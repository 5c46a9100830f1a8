#pragma once

#include <bit>

#include "collector/system/architecture.h"
#include "collector/system/memory.h"
#include "collector/unwind/rule.h"

namespace strobo::collector {

/// What one walk seldom needs. Signal-safe.
struct StackMemory {
    explicit StackMemory(AddressRange stack) noexcept : thread_stack(stack) {}

    AddressRange thread_stack;
    /// The last register that a frame was to be found by, and whose value was not known.
    int wanted_register = -1;
    int stack_changes = 0;
    MemoryReader elsewhere;
};

/// One frame's registers, on the way up a stack. Signal-safe: it reads only what is known to be mapped.
class Cursor {
public:
    /// It keeps track of the stack and frame pointers, and of `extra_register`.
    Cursor(const Registers& registers, StackMemory& memory, int extra_register) noexcept
        : pc_(registers.pc),
          sp_(registers.sp),
          fp_(registers.fp),
          extra_(registers.extra),
          context_(registers.context),
          memory_(&memory),
          extra_register_(extra_register) {
        if (memory.thread_stack.holds(sp_)) readable_ = {sp_ - kRedZone, memory.thread_stack.end};
        if (extra_register != kExtraRegister) extra_ = saved_in_context(extra_register);
    }

    [[nodiscard]] uintptr_t pc() const noexcept { return pc_; }
    [[nodiscard]] uintptr_t sp() const noexcept { return sp_; }
    [[nodiscard]] uintptr_t fp() const noexcept { return fp_; }
    [[nodiscard]] Registers registers() const noexcept { return {pc_, sp_, fp_, extra_}; }
    [[nodiscard]] int extra_register() const noexcept { return extra_register_; }
    /// Whether the thread was running this frame's code, and not only due to return to it.
    [[nodiscard]] bool was_interrupted() const noexcept { return interrupted_; }
    /// An address inside the instruction that this frame is at.
    [[nodiscard]] uintptr_t address() const noexcept { return interrupted_ ? pc_ : pc_ - 1; }

    /// False if the rule leads nowhere.
    [[nodiscard]] bool step(const Rule& rule) noexcept {
        if (rule.kind == Rule::Kind::signal_return) return leave_handler();
        const uintptr_t frame = frame_of(rule);
        const uintptr_t return_place = frame + rule.return_offset;
        uintptr_t pc = 0;
        if (rule.kind != Rule::Kind::return_in_register) {
            // Frames lie ever higher, except where a frame pointer leads over to another stack.
            if (frame <= sp_ && (rule.base == kSpRegister || !may_change_stack())) return false;
            pc = word_at(return_place);
        } else if (interrupted_) {
            pc = value_of(rule.return_offset);
        }
        const uintptr_t fp = restore(rule.fp, rule.fp_offset, return_place, fp_);
        extra_ = restore(rule.extra, rule.extra_offset, return_place, extra_);
        return move_to(pc, frame, fp, true);
    }

    /// As `step`, for the usual kind of frame on the thread's own stack. Otherwise it does nothing, and returns false.
    [[nodiscard, gnu::always_inline]] bool step_if_plain(const Rule& rule) noexcept {
        if (rule.kind != Rule::Kind::return_on_stack || (kHasLinkRegister && !sp_is_exact_)) return false;
        if (rule.base != kSpRegister && rule.base != kFpRegister) return false;
        const uintptr_t frame = (rule.base == kSpRegister ? sp_ : fp_) + rule.frame_offset;
        const uintptr_t return_place = frame + rule.return_offset;
        const auto fetch = [&](Rule::Saved saved, int16_t offset, uintptr_t& value) {
            if (saved == Rule::Saved::unchanged) return true;
            const uintptr_t place = return_place + offset;
            if (saved != Rule::Saved::near_return || place % sizeof place != 0 || !readable_.holds(place)) return false;
            value = *pointer_to<uintptr_t>(place);
            return true;
        };
        uintptr_t pc = 0, fp = fp_, extra = extra_;
        if (frame <= sp_ || !fetch(Rule::Saved::near_return, 0, pc) || !fetch(rule.fp, rule.fp_offset, fp) ||
            !fetch(rule.extra, rule.extra_offset, extra)) {
            return false;
        }
        extra_ = extra;
        move_to(pc, frame, fp, true);
        return true;
    }

    [[nodiscard]] bool step_by_frame_pointer() noexcept {
        if (fp_ < sp_) return false;
        constexpr uintptr_t kWord = sizeof(uintptr_t);
        extra_ = 0;
        // With a link register, the saved pair lies anywhere in the frame, and tells nothing of the frame's size.
        return move_to(word_at(fp_ + kWord), fp_ + 2 * kWord, word_at(fp_), !kHasLinkRegister);
    }

    /// Even the thread's own stack can have guard pages in it, which a wrong step could run into. From here on, each
    /// page is tried before it is read.
    void distrust_stack() noexcept {
        if (readable_.end - readable_.start > kSmallestPage) readable_ = {};
    }

private:
    bool may_change_stack() noexcept {
        constexpr int kMaxStackChanges = 64;
        return ++memory_->stack_changes <= kMaxStackChanges;
    }

    bool move_to(uintptr_t pc, uintptr_t sp, uintptr_t fp, bool sp_is_exact) noexcept {
        pc_ = plain_code_address(pc);
        sp_ = sp;
        fp_ = fp;
        interrupted_ = false;
        sp_is_exact_ = sp_is_exact;
        return pc_ >= kSmallestPage;
    }

    bool leave_handler() noexcept {
        if (!may_change_stack()) return false;
        context_ = sp_ + kSignalContextOffset;
        pc_ = word_at(context_ + kPcInContext);
        sp_ = saved_in_context(kSpRegister);
        fp_ = saved_in_context(kFpRegister);
        extra_ = saved_in_context(extra_register_);
        interrupted_ = sp_is_exact_ = true;
        return pc_ >= kSmallestPage;
    }

    uintptr_t saved_in_context(int number) noexcept {
        return context_ == 0 ? 0 : word_at(context_ + register_in_context(number));
    }

    /// 0 if it isn't known.
    uintptr_t value_of(int number) noexcept {
        if (number == kSpRegister) return sp_;
        if (number == kFpRegister) return fp_;
        if (number == extra_register_) return extra_;
        if (interrupted_ && context_ != 0) return saved_in_context(number);
        memory_->wanted_register = number;
        return 0;
    }

    uintptr_t frame_of(const Rule& rule) noexcept {
        if (kHasLinkRegister && !sp_is_exact_ && rule.fp == Rule::Saved::near_return)
            return fp_ - rule.fp_offset - rule.return_offset;
        if (rule.base == kSpRegister) return sp_ + rule.frame_offset;
        if (rule.base == kFpRegister) return fp_ + rule.frame_offset;
        const uintptr_t base = value_of(rule.base_register());
        if ((rule.base & Rule::kStored) == 0) return base + rule.frame_offset;
        const auto stored = std::bit_cast<Rule::StoredFrame>(rule.frame_offset);
        return word_at(base + stored.place) + stored.added;
    }

    uintptr_t restore(Rule::Saved saved, int16_t offset, uintptr_t return_place, uintptr_t current) noexcept {
        if (saved == Rule::Saved::unchanged) return current;
        if (saved == Rule::Saved::near_return) return word_at(return_place + offset);
        if (saved == Rule::Saved::in_register) return value_of(offset);
        return saved == Rule::Saved::lost ? 0 : word_at((saved == Rule::Saved::near_fp ? fp_ : sp_) + offset);
    }

    uintptr_t word_at(uintptr_t address) noexcept {
        if (address % sizeof address != 0) return 0;
        if (!readable_.holds(address)) {
            // No other thread can unmap this one's stack. Anywhere else, as on a fiber, the kernel does the reading.
            uintptr_t word = 0;
            if (!memory_->thread_stack.holds(address)) return memory_->elsewhere.read_word(address, word) ? word : 0;
            if (!is_readable(address)) return 0;
            readable_.start = address & ~(kSmallestPage - 1);
            readable_.end = readable_.start + kSmallestPage;
        }
        return *pointer_to<uintptr_t>(address);
    }

    uintptr_t pc_, sp_, fp_, extra_;
    uintptr_t context_;  ///< Has all registers while `interrupted_`.
    AddressRange readable_{};
    StackMemory* memory_;
    int extra_register_;
    bool interrupted_ = true;
    bool sp_is_exact_ = true;
};

}  // namespace strobo::collector

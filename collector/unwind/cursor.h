#pragma once

#include "collector/system/architecture.h"
#include "collector/system/memory.h"
#include "collector/unwind/rule.h"

namespace strobo::collector {

/// One frame's registers, on the way up a stack. Signal-safe: it reads only what is known to be mapped.
/// Everything is inlined, so that it lives in registers.
class Cursor {
public:
    Cursor(const Registers& registers, AddressRange thread_stack, MemoryReader& elsewhere) noexcept
        : thread_stack_(thread_stack), elsewhere_(&elsewhere) {
        start_at(registers);
    }

    [[nodiscard]] uintptr_t pc() const noexcept { return now_.pc; }
    [[nodiscard]] uintptr_t sp() const noexcept { return now_.sp; }
    [[nodiscard]] uintptr_t fp() const noexcept { return now_.fp; }
    /// Whether the thread was running this frame's code, and not only due to return to it.
    [[nodiscard]] bool was_interrupted() const noexcept { return interrupted_; }
    /// An address inside the instruction that this frame is at.
    [[nodiscard]] uintptr_t address() const noexcept { return interrupted_ ? now_.pc : now_.pc - 1; }

    /// False if the rule leads nowhere.
    [[nodiscard, gnu::always_inline]] bool step(const Rule& rule) noexcept {
        if (rule.kind == Rule::Kind::signal_return) [[unlikely]] {
            return leave_handler();
        }
        const uintptr_t frame = frame_of(rule);
        const uintptr_t return_place = frame + rule.return_offset;
        Registers caller{0, frame, restore(rule.fp, rule.fp_offset, return_place, now_.fp),
                         restore(rule.extra, rule.extra_offset, return_place, now_.extra)};
        if (rule.kind == Rule::Kind::return_on_stack) {
            caller.pc = word_at(return_place);
            // Frames lie ever higher, except where a frame pointer leads over to another stack.
            if (frame <= now_.sp && (rule.base == Rule::Base::sp || ++stack_changes_ > kMaxStackChanges)) return false;
        } else if (interrupted_) {
            caller.pc = now_.extra;
        }
        return move_to(caller, true);
    }

    [[nodiscard, gnu::always_inline]] bool step_by_frame_pointer() noexcept {
        if (now_.fp < now_.sp) return false;
        constexpr uintptr_t kWord = sizeof(uintptr_t);
        // With a link register, the saved pair lies anywhere in the frame, and tells nothing of the frame's size.
        return move_to({word_at(now_.fp + kWord), now_.fp + 2 * kWord, word_at(now_.fp), 0}, !kHasLinkRegister);
    }

private:
    static constexpr int kMaxStackChanges = 64;

    void start_at(const Registers& registers) noexcept {
        now_ = registers;
        interrupted_ = sp_is_exact_ = true;
        if (thread_stack_.holds(now_.sp)) readable_ = {now_.sp - kRedZone, thread_stack_.end};
    }

    bool move_to(const Registers& caller, bool sp_is_exact) noexcept {
        now_ = caller;
        now_.pc = plain_code_address(caller.pc);
        interrupted_ = false;
        sp_is_exact_ = sp_is_exact;
        return now_.pc >= kSmallestPage;
    }

    [[gnu::always_inline]] bool leave_handler() noexcept {
        if (++stack_changes_ > kMaxStackChanges) return false;
        const uintptr_t context = now_.sp + kSignalContextOffset;
        start_at({word_at(context + kSavedRegisters.pc), word_at(context + kSavedRegisters.sp),
                  word_at(context + kSavedRegisters.fp), word_at(context + kSavedRegisters.extra)});
        return now_.pc >= kSmallestPage;
    }

    [[gnu::always_inline]] uintptr_t frame_of(const Rule& rule) noexcept {
        if (kHasLinkRegister && !sp_is_exact_ && rule.fp == Rule::Saved::near_return) [[unlikely]] {
            return now_.fp - rule.fp_offset - rule.return_offset;
        }
        if (rule.base == Rule::Base::sp) return now_.sp + rule.frame_offset;
        if (rule.base == Rule::Base::fp) return now_.fp + rule.frame_offset;
        return rule.base == Rule::Base::extra ? now_.extra + rule.frame_offset : word_at(now_.fp + rule.frame_offset);
    }

    [[gnu::always_inline]] uintptr_t restore(Rule::Saved saved, int16_t offset, uintptr_t return_place,
                                             uintptr_t current) noexcept {
        if (saved == Rule::Saved::unchanged) return current;
        if (saved == Rule::Saved::lost) return 0;
        return word_at((saved == Rule::Saved::near_return ? return_place : now_.fp) + offset);
    }

    /// Off the thread's own stack, as on a fiber, the kernel does the reading.
    [[gnu::always_inline]] uintptr_t word_at(uintptr_t address) noexcept {
        if (address % sizeof address != 0) return 0;
        if (readable_.holds(address)) [[likely]] {
            return *pointer_to<uintptr_t>(address);
        }
        uintptr_t word = 0;
        return elsewhere_->read_word(address, word) ? word : 0;
    }

    Registers now_{};
    AddressRange thread_stack_;
    AddressRange readable_{};
    MemoryReader* elsewhere_;
    int stack_changes_ = 0;
    bool interrupted_ = true;
    bool sp_is_exact_ = true;
};

}  // namespace strobo::collector

#include "collector/python/mixed_stack.h"

#include "collector/python/frames.h"
#include "runtime/safe/format/python.h"

namespace strobo::collector::python {
namespace {

using format::Frame;

struct NativeFrames {
    static constexpr size_t kMost = 512;
    Walk walk;
    Frame frames[kMost];
    uintptr_t stack_pointers[kMost];
};

/// The calls from which the evaluator has been seen to be entered. A compiler moves its rare paths out of its symbol,
/// and a frame that is in one of those is known by its caller.
std::atomic<uint64_t> calls_of_evaluator[64];

bool is_evaluator(const Interpreter& python, const NativeFrames& native, size_t index) noexcept {
    const Frame frame = native.frames[index];
    if (frame.module() != python.module) return false;
    const bool is_in_symbol = python.evaluator.holds(frame.offset());
    if (index + 1 == native.walk.count || native.frames[index + 1].module() != python.module) return is_in_symbol;
    const uint64_t caller = native.frames[index + 1].bits;
    std::atomic<uint64_t>& known = calls_of_evaluator[caller * 0x9e3779b97f4a7c15 >> 58];
    if (is_in_symbol && known.load(std::memory_order_relaxed) != caller) known.store(caller, std::memory_order_relaxed);
    return is_in_symbol || known.load(std::memory_order_relaxed) == caller;
}

Leaf leaf_of(const Interpreter& python, const NativeFrames& native) noexcept {
    constexpr uint64_t kLongestPrologue = 1024;
    if (native.walk.count < 2 || !is_evaluator(python, native, 0)) return {};
    size_t outer = 1;
    while (outer < native.walk.count && !is_evaluator(python, native, outer)) ++outer;
    const uintptr_t* pointers = native.stack_pointers;
    return {true,
            native.frames[0].offset() - python.evaluator.start < kLongestPrologue,
            {pointers[0], pointers[1]},
            outer < native.walk.count ? pointers[outer] : 0};
}

/// Where the evaluator has been called more often than the frames explain, its innermost calls run an unknown function.
void add_hidden_frame(const Interpreter& python, const NativeFrames& native, Frames& frames) noexcept {
    size_t calls = 0;
    for (size_t i = 0; i < native.walk.count; ++i) calls += is_evaluator(python, native, i) ? 1 : 0;
    if (!frames.whole || calls <= frames.group_count || frames.count == Frames::kMostFrames) return;
    const size_t hidden = calls - frames.group_count;
    std::shift_right(frames.frames, frames.frames + ++frames.count, 1);
    frames.frames[0] = format::PythonFrame{}.packed();
    for (size_t i = frames.group_count = calls; i-- > 0;) {
        frames.groups[i] = i < hidden ? Frames::Group{} : frames.groups[i - hidden];
        ++frames.groups[i].end;
    }
}

/// Tells, for one native frame after another, which of the groups it runs.
class GroupMatcher {
public:
    GroupMatcher(const Interpreter& python, const NativeFrames& native, const Frames& frames) noexcept
        : python_(python), native_(native), frames_(frames) {
        size_t evaluators = 0, innermost = 0;
        for (size_t i = native.walk.count; i-- > 0;) {
            if (!is_evaluator(python, native, i)) continue;
            innermost = i;
            if (evaluators++ == 0) outermost_ = i;
        }
        if (python.layout.minor_version >= 11 || !native.walk.whole || !frames.whole) return;
        // A call that has only just begun has not linked its frame. Where frames are elided, so are calls.
        skips_a_call_ = evaluators == frames.group_count + 1 && innermost <= 1;
        if (evaluators < frames.group_count) elided_calls_ = frames.group_count - evaluators;
    }

    /// Where the Python frames end that lie inside this native frame.
    size_t end_of_frames_in(size_t index) noexcept {
        const size_t before = group_;
        while (group_ < frames_.group_count && is_between(frames_.groups[group_].local, index, index + 1)) ++group_;
        if (group_ == before && group_ < frames_.group_count && goes_by_count(frames_.groups[group_])) {
            if (native_.frames[index] == format::kElidedFrames) group_ += std::exchange(elided_calls_, 0);
            if (is_evaluator(python_, native_, index) && !std::exchange(skips_a_call_, false)) ++group_;
        }
        // No Python frame lies outside the outermost call.
        if (index == outermost_ && native_.walk.whole) group_ = frames_.group_count;
        return group_ == 0 ? 0 : frames_.groups[std::min(group_, frames_.group_count) - 1].end;
    }

private:
    [[nodiscard]] bool is_between(uintptr_t local, size_t inner, size_t outer) const noexcept {
        const uintptr_t* pointers = native_.stack_pointers;
        return outer < native_.walk.count && local >= pointers[inner] && local < pointers[outer];
    }
    [[nodiscard]] bool goes_by_count(const Frames::Group& group) const noexcept {
        return group.local == 0 || (native_.walk.whole && !is_between(group.local, 0, native_.walk.count - 1));
    }

    const Interpreter& python_;
    const NativeFrames& native_;
    const Frames& frames_;
    size_t group_ = 0, elided_calls_ = 0, outermost_ = SIZE_MAX;
    bool skips_a_call_ = false;
};

Walk interleave(const Interpreter& python, const NativeFrames& native, const Frames& frames,
                std::span<Frame> room) noexcept {
    // The interpreter's frames between Python's say least, and are the first to go.
    const bool is_crowded = native.walk.count + frames.count > room.size();
    GroupMatcher matcher(python, native, frames);
    FrameList list(room);
    size_t next = 0;
    const auto push_python_up_to = [&](size_t end) {
        for (; next < end; ++next) list.push(frames.frames[next]);
    };
    if (!frames.runs_innermost) push_python_up_to(frames.count);
    for (size_t i = 0; i < native.walk.count; ++i) {
        push_python_up_to(matcher.end_of_frames_in(i));
        // What follows would pass for the callers of Python frames whose true callers are not known.
        if (!frames.whole && frames.count > 0 && next == frames.count) break;
        const bool is_at_an_end = next == 0 || i + 1 == native.walk.count;
        if (!is_crowded || is_at_an_end || native.frames[i].module() != python.module) list.push(native.frames[i]);
    }
    // Python's own links lead past code that can't be unwound, such as a kernel that was compiled at run time.
    const bool has_gap = next < frames.count && !native.walk.whole;
    if (has_gap) {
        list.push(format::kElidedFrames);
        push_python_up_to(frames.count);
    }
    Walk walk = list.finish(native.walk.whole && frames.whole);
    walk.depth = std::max(walk.depth, native.walk.depth);
    return walk;
}

[[gnu::noinline]] Walk walk_with_python(const Interpreter& python, Unwinder& unwinder, const Registers& registers,
                                        std::span<Frame> room, Evidence* evidence) noexcept {
    Footprint::prefetch_last();
    NativeFrames native;
    native.walk = unwinder.walk(registers, native.frames, native.stack_pointers);
    const bool is_loaded =
        python.is_permanent || std::ranges::any_of(std::span(native.frames, native.walk.count),
                                                   [&](Frame frame) { return frame.module() == python.module; });
    // The walk may have found that it was loaded anew.
    const uintptr_t thread_state = is_loaded && interpreter == &python ? python.thread_state() : 0;
    Frames frames;
    frames.count = frames.group_count = 0;
    frames.whole = frames.runs_innermost = true;
    if (thread_state != 0) {
        const AddressRange stack = unwinder.stack();
        Objects objects(python.layout,
                        stack.holds(registers.sp) ? AddressRange{registers.sp, stack.end} : AddressRange{},
                        evidence != nullptr ? &evidence->witnesses : nullptr);
        read_frames(python.layout, thread_state, leaf_of(python, native), objects, frames);
        if (python.may_hide_frames()) add_hidden_frame(python, native, frames);
    }
    if (evidence != nullptr) evidence->thread_state = thread_state;
    return interleave(python, native, frames, room);
}

}  // namespace

Walk walk_mixed_stack(Unwinder& unwinder, const Registers& registers, std::span<Frame> room,
                      Evidence* evidence) noexcept {
    if (!is_present() || !stacks_are_walked()) {
        const Walk walk = unwinder.walk(registers, room);
        if (!is_present() || !stacks_are_walked()) return walk;
    }
    const Interpreter* python = interpreter.load(std::memory_order_acquire);
    return python != nullptr ? walk_with_python(*python, unwinder, registers, room, evidence)
                             : unwinder.walk(registers, room);
}

}  // namespace strobo::collector::python

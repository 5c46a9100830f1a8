#include "collector/unwind/unwinder.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

#include "collector/system/environment.h"
#include "collector/unwind/cursor.h"
#include "collector/unwind/rule_cache.h"

namespace strobo::collector {
namespace {

using format::Frame;

bool walks_stacks;
uintptr_t fiber_start;

/// Keeps the inner half of a deep stack in place, and the outer half in a ring.
class FrameList {
public:
    explicit FrameList(std::span<Frame> room) noexcept : room_(room) {}

    void push(Frame frame) noexcept {
        if (next_ == room_.size()) [[unlikely]] {
            next_ = room_.size() / 2;
        }
        room_[next_++] = frame;
        ++depth_;
    }
    [[nodiscard]] size_t depth() const noexcept { return depth_; }

    Walk finish(bool whole) noexcept {
        if (depth_ <= room_.size()) return {depth_, depth_, whole};
        const std::span outer = room_.subspan(room_.size() / 2);
        std::rotate(outer.begin(), room_.begin() + static_cast<ptrdiff_t>(next_), outer.end());
        outer.front() = format::kElidedFrames;
        return {room_.size(), depth_, whole};
    }

    /// Drops all but the first `depth` frames.
    Walk cut_at(size_t depth) noexcept {
        return {depth_ <= room_.size() ? depth : std::min(depth, room_.size() / 2), depth_, false};
    }

private:
    std::span<Frame> room_;
    size_t next_ = 0;
    size_t depth_ = 0;
};

/// The loader's first function calls the constructors, and has no unwind information.
bool is_process_start(const Cursor& cursor) noexcept {
    constexpr uintptr_t kSlack = 64;
    return cursor.sp() - (address_of(__libc_stack_end) - kSlack) < 2 * kSlack;
}

/// Where there is no rule the walk follows frame pointers, and keeps what it finds only if that leads somewhere.
class Guesses {
public:
    /// False if the frame pointer leads nowhere.
    [[gnu::always_inline]] bool step(Cursor& cursor, const FrameList& frames, bool in_module) noexcept {
        if (certain_depth_ == 0) certain_depth_ = frames.depth();
        // A function that keeps no frame pointer leaves that of some outer function, and the callers between are lost.
        may_have_skipped_ = in_module;
        reached_end_ = cursor.fp() == 0;
        return cursor.step_by_frame_pointer();
    }

    void mark_gap(FrameList& frames) noexcept {
        if (may_have_skipped_) frames.push(format::kElidedFrames);
        may_have_skipped_ = false;
    }

    Walk give_up(FrameList& frames) const noexcept {
        return certain_depth_ == 0 || reached_end_ ? frames.finish(false) : frames.cut_at(certain_depth_);
    }

private:
    size_t certain_depth_ = 0;
    bool may_have_skipped_ = false;
    bool reached_end_ = false;
};

template <bool kMayLearn>
Walk walk_stack(Cursor cursor, ModuleCache& modules, FrameList frames) noexcept {
    constexpr size_t kMaxDepth = size_t{1} << 20;
    Guesses guesses;
    const Module* module = nullptr;
    modules.begin_walk(kMayLearn ? ModuleCache::Check::by_content : ModuleCache::Check::by_loader);
    while (frames.depth() < kMaxDepth) {
        const uintptr_t address = cursor.address();
        if (module == nullptr || !module->extent.holds(address)) [[unlikely]] {
            module = modules.find_known(address);
            if (module == nullptr && !kMayLearn) return {};
            if (module == nullptr) module = modules.find(address);
        }
        Rule rule{};
        Frame frame = Frame::of(0, address);
        if (module != nullptr) [[likely]] {
            frame = module->frame_at(address);
            if (walks_stacks && !rule_cache.find(frame, rule)) [[unlikely]] {
                if (!kMayLearn) return {};
                const bool stays_mapped = module->permanent || (frames.depth() == 0 && cursor.was_interrupted());
                rule = address + 1 == fiber_start ? Rule{Rule::Kind::outermost}
                                                  : learn_rule(frame, module->tables, address, stays_mapped);
            }
        } else if (frames.depth() > 0 && !is_readable(address)) {
            break;
        } else {
            met_generated_code.store(true, std::memory_order_relaxed);
        }

        if (rule.kind == Rule::Kind::unknown) [[unlikely]] {
            frames.push(frame);
            if (!walks_stacks) break;
            if (is_process_start(cursor)) return frames.finish(true);
            if (!guesses.step(cursor, frames, module != nullptr)) break;
            continue;
        }
        guesses.mark_gap(frames);
        // No call precedes these two return addresses: the byte before them is another function's.
        const bool never_called = rule.kind == Rule::Kind::signal_return || address + 1 == fiber_start;
        frames.push({frame.bits + (never_called ? cursor.pc() - address : 0)});
        if (rule.kind == Rule::Kind::outermost) return frames.finish(true);
        if (!cursor.step(rule)) break;
    }
    return guesses.give_up(frames);
}

}  // namespace

void prepare_unwinding(bool stacks) noexcept {
    meet_loader();
    fiber_start = fiber_start_address();
    walks_stacks = stacks;
}

AddressRange main_thread_stack() noexcept {
    // The kernel maps nothing else within the stack's limit.
    constexpr rlim_t kFarthest = rlim_t{16} << 30;
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    const uintptr_t end = address_of(__libc_stack_end);
    return {end - std::min(limit.rlim_cur, kFarthest), end};
}

AddressRange created_thread_stack(size_t size) noexcept {
    // glibc keeps a thread's descriptor in the top page of its stack.
    const uintptr_t end = pthread_self();
    return {end - std::max<size_t>(size, 2 * kSmallestPage) + 2 * kSmallestPage, end};
}

Walk Unwinder::walk(const Registers& registers, std::span<Frame> frames) noexcept {
    MemoryReader elsewhere;
    return walk_stack<true>(Cursor(registers, stack_, elsewhere), modules_, FrameList(frames));
}

Walk Unwinder::walk_if_known(const Registers& registers, std::span<Frame> frames) noexcept {
    MemoryReader elsewhere;
    return walk_stack<false>(Cursor(registers, stack_, elsewhere), modules_, FrameList(frames));
}

Frame Unwinder::frame_at(uintptr_t address, bool maybe_unloaded) noexcept {
    modules_.begin_walk(ModuleCache::Check::by_content);
    const Module* module = modules_.find(address);
    if (maybe_unloaded && (module == nullptr || !module->permanent)) return format::kNoFrame;
    return module != nullptr ? module->frame_at(address) : Frame::of(0, address);
}

}  // namespace strobo::collector

#pragma once

#include <algorithm>
#include <span>

#include "runtime/safe/format/schema.h"

namespace strobo::collector {

struct Walk {
    size_t count;  ///< Frames stored; 0 only when `walk_if_known` gave up.
    size_t depth;  ///< Frames passed.
    bool whole;    ///< It reaches the start of its thread or fiber, and no caller on the way can be missing.
};

/// Keeps the inner half of a deep stack in place, and the outer half in a ring. Signal-safe.
class FrameList {
public:
    /// `stack_pointers` is null, or has room for that of each frame.
    explicit FrameList(std::span<format::Frame> room, uintptr_t* stack_pointers = nullptr) noexcept
        : room_(room), stack_pointers_(stack_pointers) {}

    void push(format::Frame frame, uintptr_t stack_pointer = 0) noexcept {
        if (next_ == room_.size()) [[unlikely]] {
            next_ = room_.size() / 2;
        }
        if (stack_pointers_ != nullptr) stack_pointers_[next_] = stack_pointer;
        room_[next_++] = frame;
        ++depth_;
    }
    [[nodiscard]] size_t depth() const noexcept { return depth_; }

    Walk finish(bool whole) noexcept {
        if (depth_ <= room_.size()) return {depth_, depth_, whole};
        const size_t half = room_.size() / 2;
        std::rotate(room_.data() + half, room_.data() + next_, room_.data() + room_.size());
        room_[half] = format::kElidedFrames;
        if (uintptr_t* const pointers = stack_pointers_) {
            std::rotate(pointers + half, pointers + next_, pointers + room_.size());
            pointers[half] = pointers[half - 1];
        }
        return {room_.size(), depth_, whole};
    }

    /// Drops all but the first `depth` frames.
    Walk cut_at(size_t depth) noexcept {
        return {depth_ <= room_.size() ? depth : std::min(depth, room_.size() / 2), depth_, false};
    }

private:
    std::span<format::Frame> room_;
    uintptr_t* stack_pointers_;
    size_t next_ = 0;
    size_t depth_ = 0;
};

}  // namespace strobo::collector

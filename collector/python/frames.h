#pragma once

#include "collector/python/interpreter.h"
#include "collector/python/objects.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector::python {

/// A thread's Python frames, innermost first, in groups that one call of the evaluator runs.
struct Frames {
    static constexpr size_t kMostFrames = 1024, kMostGroups = 1024;

    struct Group {
        size_t end;  ///< Of its frames.
        /// The address of a local variable of that call. It is 0 up to 3.10, and where the frames are cut short.
        uintptr_t local;
    };

    size_t count, group_count;
    bool whole;           ///< None is missing at the outer end.
    bool runs_innermost;  ///< Otherwise it only passes an exception on, and lies below no call of the evaluator.
    Group groups[kMostGroups];
    format::Frame frames[kMostFrames];
};

/// The thread's innermost native frame. All is zero unless that is a call of the evaluator.
struct Leaf {
    bool is_evaluator;
    bool is_at_start;  ///< The thread's state can then lead to any dead frames.
    AddressRange locals;
    uintptr_t outer_call;  ///< Where the locals of the call before it start, or 0.
};

/// For the calling thread, whose state that is. It takes no lock and trusts no address. Signal-safe.
void read_frames(const Layout& layout, uintptr_t thread_state, const Leaf& leaf, Objects& objects,
                 Frames& frames) noexcept;

}  // namespace strobo::collector::python

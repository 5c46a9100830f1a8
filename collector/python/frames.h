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

/// For the calling thread, whose state that is. `is_entering` says that it may be at the start of the evaluator, where
/// the state can lead to any dead frames. It takes no lock and trusts no address. Signal-safe.
void read_frames(const Layout& layout, uintptr_t thread_state, bool is_entering, Objects& objects,
                 Frames& frames) noexcept;

}  // namespace strobo::collector::python

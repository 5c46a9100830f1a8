#pragma once

#include "collector/unwind/cursor.h"
#include "collector/unwind/modules.h"

namespace strobo::collector {

/// Takes one walk through the frames that have no unwind information: by the rule that their code implies, or else by
/// the frame pointer. Signal-safe.
class Recovery {
public:
    enum class Outcome : uint8_t {
        caller,
        gap,  ///< At some outer frame, which may not be the caller's.
        stuck,
    };

    Recovery(ModuleCache& modules, bool may_learn, uintptr_t fiber_start) noexcept
        : modules_(modules), fiber_start_(fiber_start), may_learn_(may_learn) {}

    /// Leaves the walk's `depth`th frame.
    Outcome step(Cursor& cursor, Rule rule, bool in_module, size_t depth) noexcept;

    [[nodiscard]] bool has_gap() const noexcept { return has_gap_; }
    /// For a walk that led nowhere: how many frames came before its first guess. 0 if all of them can be kept.
    [[nodiscard]] size_t certain_depth() const noexcept { return reached_end_ ? 0 : certain_depth_; }

private:
    /// Each costs two more system calls in every sample.
    static constexpr int kMaxGeneratedInferences = 16;

    Rule rule_for_generated(const Cursor& cursor) noexcept;
    Outcome guess(Cursor& cursor, bool in_module) noexcept;
    const Module* module_at(uintptr_t address) noexcept;

    ModuleCache& modules_;
    uintptr_t fiber_start_;
    size_t certain_depth_ = 0;
    int generated_inferences_ = 0;
    bool may_learn_;
    bool has_gap_ = false;
    bool reached_end_ = false;
};

}  // namespace strobo::collector

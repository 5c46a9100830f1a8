#pragma once
// The layout of profile/machine_code.h in an archive. Only profile_classes.cpp includes this.

#include "offline/archive/class_layout.h"
#include "offline/profile/machine_code.h"

STROBO_ARCHIVE_CLASS(strobo::profile, Mix, 1, x.instructions, x.scalar_float, x.vector_float, x.divisions,
                     x.square_roots, x.gathers, x.calls, x.spills, x.float_bits, x.other_bits)
STROBO_ARCHIVE_CLASS(strobo::profile, Loop, 1, x.parent, x.address, x.inline_depth, x.function, x.function_line, x.file,
                     x.line)
STROBO_ARCHIVE_CLASS(strobo::profile, LoopCopy, 1, x.loop, x.contiguous, x.reduction, x.recurrence, x.branches,
                     x.exits_early, x.sets_errno, x.math_callee, x.other_callee)
STROBO_ARCHIVE_CLASS(strobo::profile, LoopBlock, 1, x.start, x.end, x.copy, x.mix, x.companions)
STROBO_ARCHIVE_CLASS(strobo::profile, CodePart, 1, x.start, x.end, x.bytes)
STROBO_ARCHIVE_CLASS(strobo::profile, LineRun, 1, x.address, x.file, x.line, x.inlined, x.inlined_file, x.inlined_line)
STROBO_ARCHIVE_CLASS(strobo::profile, SampledAddress, 1, x.address, x.samples, x.nanoseconds, x.math_nanoseconds)
STROBO_ARCHIVE_CLASS(strobo::profile, FunctionCode, 1, x.module_path, x.build_id, x.name, x.architecture, x.producer,
                     x.problem, x.parts, x.loops, x.copies, x.blocks, x.texts, x.lines, x.callees, x.samples)
STROBO_ARCHIVE_CLASS(strobo::profile, MachineCode, 1, x.functions, x.nanoseconds)

// `transfer` finds this by the namespace of its argument.
namespace strobo::profile {

template <typename Archive>
void transfer(Archive& stream, std::shared_ptr<const MachineCode>& shared) {
    std::optional<MachineCode> code;
    if (Archive::is_saving::value && shared) code = *shared;
    archive::transfer(stream, code);
    if (Archive::is_loading::value && code) shared = std::make_shared<MachineCode>(std::move(*code));
}

}  // namespace strobo::profile

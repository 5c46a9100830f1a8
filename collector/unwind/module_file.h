#pragma once
// Unwind information that can only be found from a module's file.

#include <cstdint>

#include "collector/unwind/frame_section.h"

namespace strobo::collector {

/// Looks in the file for `.debug_frame`, and for an `.eh_frame` that has no search table. The writer calls it soon
/// after a sample first meets the module, while other threads walk their stacks. It makes raw system calls only, uses
/// no thread-local storage, and leaves `descriptor` open. A second call for a module does nothing.
void read_module_file(uint32_t module_id, uintptr_t bias, long descriptor) noexcept;

struct FileTables {
    uint32_t module_id;
    FrameSection eh_frame, debug_frame;
    const FileTables* next;
};

/// Null if the module's file has no such tables, or has not been read yet. Signal-safe.
const FileTables* file_tables_of(uint32_t module_id) noexcept;

}  // namespace strobo::collector

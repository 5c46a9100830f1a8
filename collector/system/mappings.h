#pragma once

#include "collector/system/file.h"
#include "collector/system/memory.h"

namespace strobo::collector {

/// Calls `visit(range, path)` for the process's mappings, from the lowest, until it returns true. The path is empty
/// where no file is mapped. False if they can't be listed. Signal-safe.
template <typename Visit>
bool find_mapping(const FileAccess& access, Visit visit) noexcept {
    // Not /proc/self, whose maps are empty once the main thread has ended.
    const File maps(access, "/proc/thread-self/maps", O_RDONLY);
    maps.find_line([&](std::string_view line) {
        const uintptr_t start = number_in(take_field(line, '-'), 16);
        const AddressRange range{start, number_in(line, 16)};
        line.remove_prefix(std::min(line.find('/'), line.size()));
        return visit(range, line);
    });
    return maps.error() == 0;
}

}  // namespace strobo::collector

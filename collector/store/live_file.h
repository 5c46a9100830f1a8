#pragma once
// The host's file of live tables. The kernel keeps a shared mapping's pages when its process is killed, so a table in
// that file needs no exit handler. All of it is signal-safe, for whoever holds the writer's role.

#include "collector/system/contexts.h"
#include "runtime/safe/format/live_table.h"

namespace strobo::collector {

/// Maps a place that no other process is using, with its blocks reserved. Null if there is none.
format::LiveTable* take_live_place(const FileAccess& access) noexcept;
/// Unmaps it, for another process to take.
void give_up_live_place(format::LiveTable& table) noexcept;

void remove_live_file_if_unused(const FileAccess& access) noexcept;

}  // namespace strobo::collector

#pragma once
// Gives paths their labels. All of it is signal-safe. What takes a context needs all signals blocked too.

#include <string_view>

#include "collector/files/file_work.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// `target` is what /proc/self/fd has for a descriptor. Past a limit, the label is that of the file's folder.
format::Label label_for_target(const OwnStack& context, std::string_view target) noexcept;
/// For what belongs to no known file.
format::Label label_for_rest(const OwnStack& context) noexcept;

constexpr format::Label label_of(Channel channel) noexcept {
    return format::Label::of(format::LabelKind::file, static_cast<uint32_t>(channel));
}
constexpr bool is_channel(format::Label label) noexcept { return label.number() < kChannels; }

/// The kernel marks the path of a removed file in a way that a real name can end too. This tells the two apart.
void note_opened_path(const char* path) noexcept;

/// A forked child numbers its files afresh.
void forget_file_names() noexcept;

}  // namespace strobo::collector

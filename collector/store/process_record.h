#pragma once

#include <span>
#include <string_view>

#include "collector/system/clocks.h"
#include "collector/system/contexts.h"
#include "runtime/safe/format/message.h"
#include "runtime/safe/settings/run_folder.h"

namespace strobo::collector {

struct ProcessFacts {
    const settings::Settings& settings;
    const settings::Placement& placement;
    const settings::RunFolder& run;
    std::span<char* const> arguments;
    std::span<const std::string_view> events;
    std::span<const std::string_view> notes;
    std::string_view source;
    Nanoseconds cpu_at_start;  ///< The process's clock, before the collector did anything.
};

/// Keeps a copy, since programs overwrite their arguments and environment. Once, at the start.
void describe_process(const ProcessFacts& facts) noexcept;
/// Follows that, and adds what files say of the host.
void describe_host(const FileAccess& access) noexcept;
/// Whether it is a rank, or has opened the run.
bool this_process_speaks_of_host() noexcept;
/// In a forked child. Signal-safe.
void describe_forked_process(Nanoseconds cpu_at_start) noexcept;
/// Writes the ProcessField message. Signal-safe.
void encode_process(format::Message& message) noexcept;

}  // namespace strobo::collector

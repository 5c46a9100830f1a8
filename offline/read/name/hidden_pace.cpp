#include "offline/read/name/hidden_pace.h"

#include <fmt/core.h>

#include "offline/call_tree/code_kinds.h"
#include "offline/symbols/libraries.h"

namespace strobo::read {
namespace {

bool has_thread_with(const records::Recording& recording, format::ThreadFlag flag) {
    return std::ranges::any_of(recording.threads,
                               [&](const auto& one) { return (one.second.latest.flags & flag) != 0; });
}

std::vector<LoadedBinary> binaries_of(const records::Recording& recording, const FrameNamer& namer) {
    std::vector<LoadedBinary> binaries;
    std::set<std::string> unsampled = recording.loaded_code;
    for (const auto& [id, module] : recording.modules) {
        unsampled.erase(module.real_path.empty() ? module.path : module.real_path);
        if (symbols::Binary* binary = namer.binary_of(format::Frame::of(id, 0)))
            binaries.push_back({binary->module(), binary});
    }
    for (const std::string& path : unsampled)
        binaries.push_back({{path.substr(path.rfind('/') + 1), path, "", symbols::is_system_path(path)}});
    for (LoadedBinary& binary : binaries) binary.module.kind = call_tree::kind_of_module(binary.module);
    return binaries;
}

std::string note_of_spin(const LoadedBinary& binary, std::string_view awaited) {
    return fmt::format(
        "{} has a loop that spins on {}, and can hide from the kernel's tick that way. Only perf_event could tell "
        "whether it ran: kernel.perf_event_paranoid=2 allows that.",
        binary.module.name, awaited);
}

}  // namespace

std::optional<HiddenPace> hidden_pace_of(const records::Recording& recording, const FrameNamer& namer,
                                         LoadedSpins& loaded_spins) {
    constexpr auto kUnchecked = format::thread_without_perf_event, kFollowing = format::thread_may_spin_for_outsider;
    if (!has_thread_with(recording, kUnchecked)) return std::nullopt;
    const std::vector<LoadedBinary> binaries = binaries_of(recording, namer);
    if (const LoadedBinary* binary = loaded_spins.on_counter(binaries))
        return HiddenPace{kUnchecked, note_of_spin(*binary, "the processor's counter")};
    if (const LoadedBinary* binary =
            has_thread_with(recording, kFollowing) ? loaded_spins.on_memory(binaries) : nullptr)
        return HiddenPace{kFollowing, note_of_spin(*binary, "memory that another process may change")};
    return std::nullopt;
}

}  // namespace strobo::read

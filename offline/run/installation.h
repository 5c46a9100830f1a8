#pragma once
// Where strobo's other parts are. The build tree and an install prefix have the same layout.

#include <filesystem>
#include <optional>

namespace strobo::run {

constexpr char kCollectorName[] = "libstrobo-preload.so";
constexpr char kMemoryLibraryName[] = "libstrobo-memory.so";
constexpr char kMessagesLibraryName[] = "libstrobo-messages.so";
/// Has every command but `run`, and the help.
constexpr char kCommandsName[] = "strobo-commands";

/// The file of that name in the library folder. Throws Refusal if it is missing.
std::filesystem::path installed(const char* name);

/// The collector, by a path that LD_PRELOAD can hold: the loader splits at spaces and colons and expands '$', with no
/// way to quote. Such a folder is reached through a link, which `for_other_hosts` puts in the user's home.
std::filesystem::path preloadable_collector(bool for_other_hosts);

std::filesystem::path temporary_folder();
/// PARENT/strobo-UID, made if need be. Missing unless it is a folder that no other user can write to.
std::optional<std::filesystem::path> own_folder(const std::filesystem::path& parent);

}  // namespace strobo::run

#include "collector/files/file_names.h"

#include <cstring>

#include "collector/store/program_records.h"
#include "collector/system/memory.h"
#include "collector/system/text.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr std::string_view kMarkOfRemovedFile = " (deleted)";

/// These have the first numbers, and the paths follow.
constexpr const char* kFixedNames[] = {"[pipes]", "[sockets]", "[other descriptors]", "[unattributed]", "*"};
constexpr uint32_t kNumberOfRest = 3, kNumberOfAllFolders = 4, kFirstPathNumber = std::size(kFixedNames);

/// A process names this many files, and then as many of their folders, and of the folders above those.
constexpr uint32_t kMostNamedFiles = 4000, kMostFoldersOfALevel = 1000, kLevelsOfFolders = 3;
constexpr uint32_t kMostNamedPaths = kMostNamedFiles + kLevelsOfFolders * kMostFoldersOfALevel;
static_assert(kFirstPathNumber + kMostNamedPaths <= format::Label::kMaxNumber);

std::atomic<uint32_t> named_fixed_labels, named_paths;
std::atomic<bool> some_name_looks_removed;
alignas(kLargeGlobal) std::atomic<uint64_t> path_hashes[kMostNamedPaths];

format::Label file_label(uint32_t number) noexcept { return format::Label::of(format::LabelKind::file, number); }

format::Label fixed_label(uint32_t number) noexcept {
    if ((named_fixed_labels & 1U << number) == 0) record_label_name(file_label(number), kFixedNames[number]);
    named_fixed_labels |= 1U << number;
    return file_label(number);
}

/// It differs between processes, so that a forked child can't match what its parent has left in the table.
uint64_t hash_of_path(std::string_view path) noexcept {
    uint64_t hash = this_process.key;
    for (const char byte : path) hash = std::rotl((hash ^ static_cast<uint8_t>(byte)) * 0x9e3779b97f4a7c15, 29);
    return hash;
}

/// No label if the path is new and `limit` paths have one already. Two threads that meet a path at once can give it two
/// numbers, which a reader joins by their name.
format::Label find_or_name(std::string_view path, uint32_t limit) noexcept {
    const uint64_t hash = hash_of_path(path);
    uint32_t count = named_paths;
    for (uint32_t index = count; index-- > 0;) {
        if (path_hashes[index].load(std::memory_order_relaxed) == hash) return file_label(kFirstPathNumber + index);
    }
    do {
        if (count >= limit) return {};
    } while (!named_paths.compare_exchange_weak(count, count + 1));
    record_label_name(file_label(kFirstPathNumber + count), path);
    path_hashes[count] = hash;
    return file_label(kFirstPathNumber + count);
}

}  // namespace

format::Label label_for_target(const OwnStack& /*context*/, std::string_view target) noexcept {
    if (!target.starts_with('/')) {
        const Channel channel = target.starts_with("pipe:")     ? Channel::pipes
                                : target.starts_with("socket:") ? Channel::sockets
                                                                : Channel::others;
        return fixed_label(label_of(channel).number());
    }
    if (target.ends_with(kMarkOfRemovedFile) && !some_name_looks_removed)
        target.remove_suffix(kMarkOfRemovedFile.size());
    // "FOLDER/*" stands for several files, so one that has this name is given by another path to it.
    format::Label label =
        target.ends_with("/*")
            ? find_or_name(Text<PATH_MAX + 2>(target.substr(0, target.size() - 1), "./*").view(), kMostNamedFiles)
            : find_or_name(target, kMostNamedFiles);
    for (uint32_t level = 1; !label && level <= kLevelsOfFolders; ++level) {
        target = folder_of(target);
        label = find_or_name(Text<PATH_MAX + 2>(target, "/*").view(), kMostNamedFiles + level * kMostFoldersOfALevel);
    }
    return label ? label : fixed_label(kNumberOfAllFolders);
}

format::Label label_for_rest(const OwnStack& /*context*/) noexcept { return fixed_label(kNumberOfRest); }

void note_opened_path(const char* path) noexcept {
    if (std::string_view(path, static_cast<const char*>(rawmemchr(path, 0))).ends_with(kMarkOfRemovedFile))
        some_name_looks_removed = true;
}

void forget_file_names() noexcept { named_fixed_labels = named_paths = 0; }

}  // namespace strobo::collector

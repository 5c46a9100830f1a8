#include "offline/symbols/binary_finder.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace strobo::symbols {
namespace {

struct Candidate {
    std::filesystem::path path;
    bool kept;
    bool unchanged;  ///< It has the size and the time that the collector saw.
    uint64_t size;
};

/// Lower is better. Stripping keeps the build id, and so can renaming a function, so a kept file may be another run's:
/// one with more names than the file that ran, or with fewer, or with others.
auto preference_of(const Candidate& file, const Identity& identity) {
    const bool has_more_names = file.kept && file.size > identity.size;
    const bool has_fewer_names = file.size < identity.size;
    return std::tuple(!has_more_names, !file.unchanged, has_fewer_names, !file.kept);
}

}  // namespace

std::vector<std::filesystem::path> origins_of(const Identity& identity) {
    std::vector<std::filesystem::path> origins{identity.mapped_path()};
    std::error_code ignored;
    for (const auto& path :
         {std::filesystem::path(identity.path), std::filesystem::canonical(identity.path, ignored)}) {
        if (!path.empty() && std::ranges::count(origins, path) == 0) origins.push_back(path);
    }
    return origins;
}

std::string kept_name(const Identity& identity) {
    return identity.build_id.empty() ? fmt::format("{}-{}", identity.size, identity.mtime) : identity.build_id;
}

BinaryFinder::BinaryFinder(const std::filesystem::path& kept_folder) : kept_folders_{kept_folder} {
    const std::string prefix = kept_folder.filename().string() + "-";
    std::error_code error;
    std::filesystem::directory_iterator sibling(kept_folder.has_parent_path() ? kept_folder.parent_path() : ".", error);
    for (; !error && sibling != std::filesystem::directory_iterator(); sibling.increment(error)) {
        const std::string name = sibling->path().filename();
        if (name.starts_with(prefix) && name.find_first_not_of("0123456789", prefix.size()) == std::string::npos) {
            kept_folders_.push_back(sibling->path());
        }
    }
    std::ranges::sort(kept_folders_);
}

std::unique_ptr<ElfFile> BinaryFinder::open(const Identity& identity) const {
    std::vector<Candidate> candidates;
    const auto consider = [&](const std::filesystem::path& path, bool kept) {
        struct stat status {};
        if (stat(path.c_str(), &status) != 0) return;
        const auto size = static_cast<uint64_t>(status.st_size);
        candidates.push_back({path, kept, size == identity.size && mtime_of(status) == identity.mtime, size});
    };
    const auto origins = origins_of(identity);
    for (const auto& folder : kept_folders_) consider(folder / kept_name(identity), true);
    for (const auto& origin : origins) consider(origin, false);
    std::ranges::stable_sort(candidates, {}, [&](const Candidate& file) { return preference_of(file, identity); });

    // Format 1 kept hard links, which change with the original, so a kept file is checked like any other.
    for (const Candidate& candidate : candidates) {
        if (identity.build_id.empty() && !candidate.unchanged) continue;
        auto file = ElfFile::open(candidate.path, origins);
        if (file && file->build_id() == identity.build_id) return file;
    }
    // With neither a build id nor a size, the kept name would be that of every such library.
    if (identity.build_id.empty() && identity.size == 0) return nullptr;
    for (const auto& folder : kept_folders_) {
        auto file = ElfFile::open_memory_image(folder / (kept_name(identity) + ".memory"), origins);
        if (file && file->build_id() == identity.build_id) return file;
    }
    return nullptr;
}

}  // namespace strobo::symbols

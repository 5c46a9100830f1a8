#include "offline/read/source/source_finder.h"

#include <algorithm>

#include "offline/read/source/source_text.h"
#include "offline/symbols/binary_finder.h"

namespace strobo::read {
namespace {

constexpr size_t kLargestSource = size_t{4} << 20;

uint64_t change_time_of(const struct stat& file) {
    return static_cast<uint64_t>(file.st_ctim.tv_sec) * 1'000'000'000 + file.st_ctim.tv_nsec;
}

/// Whether a link on the way to the file was made after `time`, and so may have led elsewhere before.
bool passes_newer_link(const std::filesystem::path& path, uint64_t time) {
    std::filesystem::path walked;
    return std::ranges::any_of(path, [&](const std::filesystem::path& part) {
        struct stat status {};
        return lstat((walked /= part).c_str(), &status) == 0 && S_ISLNK(status.st_mode) &&
               change_time_of(status) > time;
    });
}

/// A folder's status changes without its contents if it is renamed, or is given the times of another.
bool passes_moved_folder(const std::filesystem::path& path, uint64_t time) {
    std::filesystem::path walked;
    return std::ranges::any_of(path.parent_path(), [&](const std::filesystem::path& part) {
        struct stat status {};
        return stat((walked /= part).c_str(), &status) == 0 &&
               change_time_of(status) > std::max(time, symbols::mtime_of(status));
    });
}

std::optional<FoundSource> by_checksum(const std::vector<std::filesystem::path>& places, std::string_view md5) {
    for (const std::filesystem::path& place : places) {
        if (auto text = text_of_file(place, kLargestSource); text && has_md5(*text, md5)) return {{std::move(*text)}};
    }
    return {};
}

std::optional<FoundSource> in_place(const std::filesystem::path& path, const struct stat& status, uint64_t built,
                                    const SourceEvidence& evidence) {
    auto text = symbols::mtime_of(status) <= built ? text_of_file(path, kLargestSource) : std::nullopt;
    if (!text) return {};
    // Times alone prove little: the binary may have been copied since, or another tree moved here.
    const Likeness likeness = likeness_of(*text, path, evidence);
    const bool is_untouched = change_time_of(status) <= built && !passes_moved_folder(path, built);
    if (likeness >= Likeness::unknown)
        return {{std::move(*text),
                 is_untouched ? "" : "It may have been put there after the build, and fits its lines and columns."}};
    // Columns are those of the preprocessor's output if that ran on its own, as under nvcc and distcc.
    if (likeness == Likeness::columns_differ && is_untouched)
        return {{std::move(*text), "The compiler saw other columns: it was preprocessed separately, or has changed."}};
    return {};
}

/// `stated` is where the compiler says that the file is.
std::optional<FoundSource> by_likeness(const std::vector<std::filesystem::path>& places,
                                       const std::filesystem::path& stated, uint64_t built,
                                       const SourceEvidence& evidence) {
    std::optional<FoundSource> found;
    for (const std::filesystem::path& place : places) {
        struct stat status {};
        const auto text = text_of_file(place, kLargestSource);
        if (!text || stat(place.c_str(), &status) != 0) continue;
        if (likeness_of(*text, stated, evidence) < (place == stated ? Likeness::unknown : Likeness::agrees)) continue;
        if (symbols::mtime_of(status) > built || (found && found->text != text)) return {};
        const std::string copy = std::filesystem::absolute(place).lexically_normal();
        found = {*text, place == stated ? "" : "This is " + copy + ", which fits its lines and columns."};
    }
    return found;
}

}  // namespace

std::optional<FoundSource> compiled_text(const symbols::BuildPath& path, const symbols::Identity& binary,
                                         const SourceEvidence& evidence) {
    const std::filesystem::path written = path.written();
    // The usual case: at most the build folder, which the path leads through, has been removed.
    const std::filesystem::path stated = path.plain();
    const auto all_places = [&] {
        std::vector<std::filesystem::path> places = path.guesses(symbols::origins_of(binary));
        if (stated.is_absolute()) places.push_back(stated);
        return places;
    };
    if (const std::string& md5 = evidence.marks.md5; !md5.empty()) {
        auto found = by_checksum({written}, md5);
        return found ? found : by_checksum(all_places(), md5);
    }
    struct stat status {};
    if (written.is_absolute() && stat(written.c_str(), &status) == 0 && !passes_newer_link(written, binary.mtime))
        return in_place(written, status, binary.mtime, evidence);
    return by_likeness(all_places(), stated, binary.mtime, evidence);
}

}  // namespace strobo::read

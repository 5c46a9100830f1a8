#include "offline/symbols/build_paths.h"

#include <algorithm>

namespace strobo::symbols {
namespace {

/// `path` from each of the folders that could be the top of its tree: those that hold the compiler's folder too.
void add_paths_within_tree(const std::filesystem::path& path, const std::filesystem::path& folder,
                           std::vector<std::filesystem::path>& paths) {
    const std::filesystem::path file = path.lexically_normal().relative_path();
    const std::filesystem::path build = folder.lexically_normal().relative_path();
    auto last_top = std::mismatch(file.begin(), file.end(), build.begin(), build.end()).first;
    // They have nothing in common when only the sources' paths were remapped.
    if (last_top == file.begin() && path.is_absolute()) last_top = file.end();
    for (auto top = file.begin(); top != file.end(); ++top) {
        std::filesystem::path& within = paths.emplace_back();
        for (auto part = top; part != file.end(); ++part) within /= *part;
        if (top == last_top) break;
    }
}

}  // namespace

std::filesystem::path BuildPath::written() const {
    // A name that a prefix map has made relative starts at the top of the tree, as the folder does.
    const bool has_own_top =
        folder.is_relative() && (name.native().starts_with("./") || name.native().starts_with(folder.native() + "/"));
    return has_own_top ? name : folder / name;
}

std::filesystem::path BuildPath::plain() const {
    const std::filesystem::path path = written();
    if (path.is_relative()) return path.lexically_normal();
    std::filesystem::path result;
    for (const std::filesystem::path& part : path) {
        std::error_code error;
        if (part == ".." && std::filesystem::is_symlink(result, error)) {
            // A link whose target is gone still says where that was.
            const auto target = result.parent_path() / std::filesystem::read_symlink(result, error);
            if (auto real = std::filesystem::weakly_canonical(target, error); !error) result = std::move(real);
            if (!result.has_filename()) result = result.parent_path();
        }
        if (part == "..") {
            result = result.parent_path();
        } else if (part != "." && !part.empty()) {
            result /= part;
        }
    }
    return result;
}

std::vector<std::filesystem::path> BuildPath::guesses(const std::vector<std::filesystem::path>& binaries) const {
    std::vector<std::filesystem::path> tops;
    for (std::filesystem::path top : binaries) {
        while (top.has_relative_path()) tops.push_back(top = top.parent_path());
    }
    std::error_code ignored;
    tops.push_back(std::filesystem::current_path(ignored));

    std::vector<std::filesystem::path> within;
    add_paths_within_tree(written(), folder, within);
    std::vector<std::filesystem::path> places;
    for (const std::filesystem::path& rest : within) {
        for (const std::filesystem::path& top : tops) {
            if (top.is_absolute() && std::ranges::count(places, top / rest) == 0) places.push_back(top / rest);
        }
    }
    return places;
}

}  // namespace strobo::symbols

#pragma once

#include <filesystem>
#include <vector>

namespace strobo::symbols {

/// A source file or a .dwo file, as the compiler named it.
struct BuildPath {
    std::filesystem::path folder;  ///< Where the compiler ran. -fdebug-prefix-map may have made it relative, or false.
    std::filesystem::path name;

    /// The two joined, for the kernel to follow.
    [[nodiscard]] std::filesystem::path written() const;
    /// The same without "." and "..". After a link, ".." leads to the parent of its target, not to that of the link.
    [[nodiscard]] std::filesystem::path plain() const;
    /// Where the file would be if its tree has moved, or had its name remapped: in a tree that holds one of `binaries`,
    /// or in the current folder. These are guesses, which the caller must check.
    [[nodiscard]] std::vector<std::filesystem::path> guesses(const std::vector<std::filesystem::path>& binaries) const;
};

}  // namespace strobo::symbols

#pragma once

#include "offline/symbols/elf_file.h"
#include "offline/symbols/identity.h"

namespace strobo::symbols {

/// The name under which the collector keeps a module's file.
std::string kept_name(const Identity& identity);

/// The paths that a module's file had, for finding what lay beside it.
std::vector<std::filesystem::path> origins_of(const Identity& identity);

/// Finds the file that a module was loaded from, among those that the profile keeps and those of this machine.
class BinaryFinder {
public:
    /// `kept_folder` is the profile's `binaries`. Other users of its directory keep theirs beside it, in
    /// `binaries-UID`.
    explicit BinaryFinder(const std::filesystem::path& kept_folder);

    /// Null if no readable file is the one that ran. A file rebuilt from memory is the last resort.
    /// Any thread may call it.
    [[nodiscard]] std::unique_ptr<ElfFile> open(const Identity& identity) const;

private:
    std::vector<std::filesystem::path> kept_folders_;
};

}  // namespace strobo::symbols

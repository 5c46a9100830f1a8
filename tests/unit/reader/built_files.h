#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "offline/symbols/binary.h"
#include "tests/support/sandbox.h"

namespace strobo::test {

/// For tests that build ELF files in a sandbox, and have their addresses named.
class BuiltFiles : public testing::Test {
protected:
    [[nodiscard]] symbols::Identity identity_of(const std::string& name) const {
        const auto path = box_.path() / name;
        struct stat status {};
        stat(path.c_str(), &status);
        return {path, symbols::ElfFile::open(path)->build_id(), static_cast<uint64_t>(status.st_size),
                symbols::mtime_of(status)};
    }

    symbols::Binary& open(const std::string& name) { return binaries_.get(identity_of(name)); }

    /// Every address of the functions that nm lists under a name that `pattern` matches, with or without C++'s
    /// mangling.
    [[nodiscard]] std::vector<uint64_t> addresses_of(const std::string& file, const std::string& pattern) const {
        std::istringstream symbols(
            box_.output_of(fmt::format("nm -nS {} | grep -E ' [TtWw] (_ZL?[0-9]+)?({})([A-Z.].*)?$'", file, pattern)));
        std::vector<uint64_t> addresses;
        std::string rest;
        for (uint64_t start = 0, size = 0; std::getline(symbols >> std::hex >> start >> size, rest);) {
            for (uint64_t i = 0; i < size; ++i) addresses.push_back(start + i);
        }
        return addresses;
    }

    static std::string place_of(const symbols::SourceLine& line) {
        return fmt::format("{}:{}", std::filesystem::path(line.file).filename().string(), line.number);
    }

    Sandbox box_;
    symbols::Binaries binaries_{box_.path() / "kept", {.inlined = true, .lines = true}};
};

}  // namespace strobo::test

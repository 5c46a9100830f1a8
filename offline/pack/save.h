#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

#include "offline/profile/profile.h"

namespace strobo::pack {

/// Throws if an archive could not go there. Call it first: reading a large job takes long.
void check_destination(const std::string& path);

/// An archive while it is being written: a file, or stdout if its path is "-". Each function throws if it fails.
class Output {
public:
    enum class Start : uint8_t { afresh, at_end };
    Output(std::string path, Start start);
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    void write(const std::string& bytes);
    void close();

private:
    [[noreturn]] void fail() const;

    std::string path_;
    std::FILE* file_;
};

/// Prints them on stderr, since packing is the last chance to put a missing binary back.
void tell_warnings(const profile::Run& run);

/// Writes a directory's newest run, one run's folder or an older archive as an archive, and tells its warnings.
void save(const std::filesystem::path& profile, const std::string& destination);

}  // namespace strobo::pack

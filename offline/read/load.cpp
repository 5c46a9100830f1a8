#include "offline/read/load.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <sstream>

#include "offline/archive/archive.h"
#include "offline/call_tree/application_libraries.h"
#include "offline/read/finish/finish.h"
#include "offline/read/unpack/unpack.h"

namespace strobo::read {
namespace {

profile::Profile load_archive(const std::filesystem::path& path, const Options& options) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::system_error(errno, std::generic_category(), "can't read " + path.string());
    try {
        // Chunks are read out of order, which a pipe doesn't allow.
        if (file.seekg(0)) return unpack_reduced(file, path, options);
        std::stringstream copy;
        copy << file.rdbuf();
        return unpack_reduced(copy, path, options);
    } catch (const archive::NotAnArchive&) {
        throw not_a_profile(path);
    } catch (const records::NewerFormat& newer) {
        throw std::runtime_error(fmt::format("can't read {}: {}", path.string(), newer.what()));
    } catch (const records::Damage& damage) {
        throw std::runtime_error(fmt::format("can't read {}: {}. Copy it again, or pack its directory again.",
                                             path.string(), damage.what()));
    }
}

profile::Profile load_directory(const std::filesystem::path& path, const Options& options) {
    const RunFiles files = find_run(path);
    return finish(read_part(files.processes, files.binaries, options), files);
}

}  // namespace

profile::Profile load(const std::filesystem::path& path, const Options& options) {
    try {
        std::error_code missing;
        profile::Profile profile =
            std::filesystem::is_directory(path, missing) ? load_directory(path, options) : load_archive(path, options);
        call_tree::adopt_application_libraries(profile);
        return profile;
    } catch (const std::bad_alloc&) {
        throw out_of_memory(path);
    }
}

std::runtime_error out_of_memory(const std::filesystem::path& path) {
    return std::runtime_error(
        fmt::format("there is not enough memory to read {}. Raise the limit ('ulimit -v'), or use a larger machine.",
                    path.string()));
}

}  // namespace strobo::read

#include "offline/read/load.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <span>
#include <sstream>

#include "offline/archive/archive.h"
#include "offline/call_tree/application_libraries.h"
#include "offline/read/finish/finish.h"
#include "offline/read/unpack/unpack.h"

namespace strobo::read {
namespace {

Options fitted_to(std::span<const std::filesystem::path> files, Options options) {
    constexpr uintmax_t kSmallBytes = 8 << 20;
    if (!options.addresses_if_small) return options;
    uintmax_t bytes = 0;
    std::error_code not_a_file;
    for (const auto& file : files) bytes += std::min(std::filesystem::file_size(file, not_a_file), kSmallBytes);
    options.addresses = options.addresses || bytes < kSmallBytes;
    return options;
}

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
    return finish(read_part(files.processes, files.binaries, fitted_to(files.processes, options)), files);
}

}  // namespace

profile::Profile load(const std::filesystem::path& path, const Options& options) {
    try {
        std::error_code missing;
        profile::Profile profile = std::filesystem::is_directory(path, missing)
                                       ? load_directory(path, options)
                                       : load_archive(path, fitted_to({&path, 1}, options));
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

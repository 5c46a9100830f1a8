#include "offline/pack/save.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "offline/archive/archive.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::pack {

void check_destination(const std::string& path) {
    if (table::style_for(path).width > 0) throw std::runtime_error("an archive is binary. Name a file with -o.");
    if (path.empty() || path == "-" || access(path.c_str(), W_OK) == 0) return;
    const bool is_new = errno == ENOENT;
    const std::filesystem::path folder = std::filesystem::path(path).parent_path() / ".";
    if (is_new && access(folder.c_str(), W_OK) == 0) return;
    const int cause = errno;
    throw std::system_error(cause, std::generic_category(), fmt::format("can't write '{}'", path));
}

void save(const profile::Profile& profile, const std::string& path) {
    table::write_output(path, archive::pack(profile));
    for (const std::string& warning : profile.run.warnings)
        fmt::print(stderr, "strobo: {}\n", table::printable(warning));
}

}  // namespace strobo::pack

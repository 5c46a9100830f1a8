#include "offline/run/installation.h"

#include <sys/stat.h>
#include <unistd.h>

#include <vector>

#include "offline/run/refusal.h"
#include "runtime/safe/settings/words.h"

namespace strobo::run {
namespace fs = std::filesystem;
namespace {

bool fits_preload(const fs::path& path) {
    return path.is_absolute() && path.native().find_first_of(" :$") == std::string::npos;
}

/// The link is to the whole folder, since the collector looks for its own parts beside itself.
std::optional<fs::path> link_to(const fs::path& libraries, const fs::path& parent) {
    const auto folder = fits_preload(parent) ? own_folder(parent) : std::nullopt;
    if (!folder) return std::nullopt;
    const fs::path link = *folder / ("lib-" + std::to_string(settings::hash_of(libraries.native())));
    std::error_code error;  // Another rank may make it first.
    fs::create_directory_symlink(libraries, link, error);
    if (fs::read_symlink(link, error) != libraries) return std::nullopt;
    return link;
}

}  // namespace

fs::path installed(const char* name) {
    fs::path path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / name;
    if (access(path.c_str(), R_OK) == 0) return path;
    throw Refusal(Refusal::Scope::host, "can't read " + in_quotes(path.native()) +
                                            ". Keep strobo's bin and lib folders side by side, or install it again.");
}

fs::path preloadable_collector(bool for_other_hosts) {
    fs::path collector = installed(kCollectorName);
    if (fits_preload(collector)) return collector;
    const fs::path cache = fs::path(settings::variable(environ, "HOME")) / ".cache";
    std::vector<fs::path> parents = {temporary_folder(), "/tmp"};
    parents.insert(for_other_hosts ? parents.begin() : parents.end(), cache);
    for (const fs::path& parent : parents) {
        if (const auto link = link_to(collector.parent_path(), parent)) return *link / kCollectorName;
    }
    throw Refusal(Refusal::Scope::host, "LD_PRELOAD can't hold the path " + in_quotes(collector.native()) +
                                            ", and there is no place for a link to it. Set TMPDIR to a writable "
                                            "directory whose path has no space, colon or '$'.");
}

fs::path temporary_folder() {
    const std::string_view chosen = settings::variable(environ, "TMPDIR");
    return chosen.empty() ? "/tmp" : chosen;
}

std::optional<fs::path> own_folder(const fs::path& parent) {
    // Others may read it, because a program may change to another user and then exec.
    constexpr mode_t kMode = 0755;
    fs::path folder = parent / ("strobo-" + std::to_string(geteuid()));
    mkdir(parent.c_str(), S_IRWXU);
    mkdir(folder.c_str(), kMode);
    struct stat status {};
    if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return std::nullopt;
    if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return std::nullopt;
    return folder;
}

}  // namespace strobo::run

#include "offline/read/load.h"

#include <fmt/core.h>

#include "offline/read/part.h"

namespace strobo::read {

profile::Profile load(const std::filesystem::path& path, const Options& options) {
    try {
        const RunFiles files = find_run(path);
        return finish(read_part(files.processes, files.binaries, options), files);
    } catch (const std::bad_alloc&) {
        throw std::runtime_error(fmt::format(
            "there is not enough memory to read {}. Raise the limit ('ulimit -v'), or use a larger machine.",
            path.string()));
    }
}

}  // namespace strobo::read

#include "offline/read/save.h"

#include <fmt/core.h>

#include "offline/archive/archive.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::read {

void save(const profile::Profile& profile, const std::string& path) {
    if (table::style_for(path).width > 0) throw std::runtime_error("an archive is binary. Name a file with -o.");
    table::write_output(path, archive::pack(profile));
    for (const std::string& warning : profile.run.warnings)
        fmt::print(stderr, "strobo: {}\n", table::printable(warning));
}

}  // namespace strobo::read

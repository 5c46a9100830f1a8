#include "offline/read/source_text.h"

#include <sys/stat.h>

#include <fstream>

#include "offline/symbols/libraries.h"

namespace strobo::read {

std::optional<std::string> text_of_file(const std::filesystem::path& path, size_t limit) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size > limit) return {};
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) return {};
    return text;
}

void add_source_text(profile::Profile& profile, const std::vector<const symbols::Binary*>& binaries) {
    constexpr size_t kLargestSource = size_t{4} << 20;
    std::map<std::pair<std::string, std::string>, uint64_t> built;
    for (const symbols::Binary* binary : binaries) {
        const symbols::Identity& identity = binary->identity();
        uint64_t& earliest = built.try_emplace({identity.path, identity.build_id}, identity.mtime).first->second;
        earliest = std::min(earliest, identity.mtime);
    }
    std::vector<uint64_t> first_built(profile.files.size(), UINT64_MAX);
    for (const profile::Location& location : profile.locations) {
        const profile::Function& function = profile.functions[location.function];
        const profile::Module& module = profile.modules[function.module];
        const uint64_t time = module.system ? 0 : built[{module.path, module.build_id}];
        for (const auto file : {location.file, function.file}) {
            if (file) first_built[*file] = std::min(first_built[*file], time);
        }
    }
    for (size_t i = 0; i < profile.files.size(); ++i) {
        profile::SourceFile& file = profile.files[i];
        struct stat status {};
        // A relative path would depend on where the report is made.
        if (!file.path.starts_with('/') || symbols::is_system_path(file.path) || stat(file.path.c_str(), &status) != 0)
            continue;
        if (first_built[i] != 0 && symbols::mtime_of(status) <= first_built[i])
            file.text = text_of_file(file.path, kLargestSource);
    }
}

}  // namespace strobo::read

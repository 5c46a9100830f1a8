#include "offline/read/source/source_text.h"

#include <sys/stat.h>

#include <fstream>
#include <utility>

#include "offline/read/source/source_finder.h"
#include "offline/symbols/elf_file.h"
#include "offline/symbols/libraries.h"
#include "offline/symbols/names.h"

namespace strobo::read {
namespace {

/// For each source file and each module that was built from it.
auto evidence_by_use(const profile::Profile& profile) {
    std::map<std::pair<profile::FileId, profile::ModuleId>, SourceEvidence> uses;
    for (const profile::Function& function : profile.functions) {
        if (!function.file) continue;
        SourceEvidence& evidence = uses[{*function.file, function.module}];

        if (function.line > 0 && !function.folded) evidence.definitions.emplace_back(function.name, function.line);
    }
    for (const profile::Frame& location : profile.frames) {
        if (!location.file) continue;
        uint32_t& last_line = uses[{*location.file, profile.functions[location.function].module}].last_line;
        last_line = std::max(last_line, location.line);
    }
    return uses;
}

/// `copies` are those of one binary. The oldest says most about when it was built.
std::optional<std::string> text_in(const std::vector<const symbols::Binary*>& copies, const std::string& path,
                                   const SourceEvidence& evidence) {
    uint64_t built = UINT64_MAX;
    for (const symbols::Binary* copy : copies) built = std::min(built, copy->identity().mtime);
    for (const symbols::Binary* copy : copies) {
        const auto& sources = copy->debug_findings().sources;
        const auto source = sources.find(path);
        if (source == sources.end()) continue;
        symbols::Identity identity = copy->identity();
        identity.mtime = built;
        return compiled_text(source->second, identity, evidence);
    }
    return {};
}

/// Python reads a file as it runs, so the text is the one that ran unless it has changed since the run began.
std::optional<std::string> text_of_script(const std::string& path, int64_t start_time) {
    constexpr size_t kLargestScript = size_t{4} << 20;
    struct stat status {};
    if (!path.starts_with('/') || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    return std::cmp_less_equal(symbols::mtime_of(status), start_time) ? text_of_file(path, kLargestScript)
                                                                      : std::nullopt;
}

}  // namespace

std::optional<std::string> text_of_file(const std::filesystem::path& path, size_t limit) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size > limit) return {};
    std::string text(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) return {};
    return text;
}

void add_source_text(profile::Profile& profile, const std::vector<const symbols::Binary*>& binaries,
                     int64_t start_time) {
    std::map<std::pair<std::string, std::string>, std::vector<const symbols::Binary*>> copies;
    for (const symbols::Binary* binary : binaries)
        copies[{binary->module().path, binary->module().build_id}].push_back(binary);

    std::vector<bool> seen(profile.files.size());
    for (const auto& [use, evidence] : evidence_by_use(profile)) {
        profile::SourceFile& file = profile.files[use.first];
        const profile::Module& module = profile.modules[use.second];
        std::optional<std::string> text;
        if (!module.system && module.path == file.path) {
            text = text_of_script(file.path, start_time);
        } else if (!module.system && !symbols::is_system_path(file.path)) {
            text = text_in(copies[{module.path, module.build_id}], file.path, evidence);
        }
        // One path has one text, so binaries that were built from different ones leave it without.
        file.text = !seen[use.first] || file.text == text ? std::move(text) : std::nullopt;
        seen[use.first] = true;
    }
}

}  // namespace strobo::read

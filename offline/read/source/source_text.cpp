#include "offline/read/source/source_text.h"

#include <sys/stat.h>

#include <fstream>
#include <utility>

#include "offline/read/source/source_finder.h"
#include "offline/symbols/debug_info.h"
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
        if (location.file) uses.try_emplace({*location.file, profile.functions[location.function].module});
    }
    return uses;
}

/// The copies of one binary, on several hosts or at several times.
struct Copies {
    std::vector<symbols::Binary*> binaries;
    std::map<const symbols::Binary*, std::map<std::string, symbols::SourceMarks>> marks;

    /// Once for each file.
    std::optional<FoundSource> find(const std::string& path, SourceEvidence evidence) {
        const auto has_file = [&](const symbols::Binary* copy) {
            return copy->debug_findings().sources.contains(path);
        };
        const auto copy = std::ranges::find_if(binaries, has_file);
        if (copy == binaries.end()) return {};
        evidence.marks = std::move(marks_of(**copy)[path]);
        symbols::Identity identity = (*copy)->identity();
        // The oldest says most about when it was built.
        for (const symbols::Binary* other : binaries)
            identity.mtime = std::min(identity.mtime, other->identity().mtime);
        return compiled_text((*copy)->debug_findings().sources.at(path), identity, evidence);
    }

    std::map<std::string, symbols::SourceMarks>& marks_of(symbols::Binary& binary) {
        if (marks.try_emplace(&binary).second) {
            binary.inspect([&](const symbols::Binary::Insides& insides) {
                if (insides.debug_info != nullptr) marks[&binary] = insides.debug_info->source_marks();
            });
        }
        return marks[&binary];
    }
};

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

void add_source_text(profile::Profile& profile, symbols::Binaries& binaries, int64_t start_time) {
    std::map<std::pair<std::string, std::string>, Copies> copies;
    for (const symbols::Binary* binary : binaries.all())
        copies[{binary->module().path, binary->module().build_id}].binaries.push_back(
            &binaries.get(binary->identity()));

    std::vector<bool> seen(profile.files.size());
    for (const auto& [use, evidence] : evidence_by_use(profile)) {
        profile::SourceFile& file = profile.files[use.first];
        const profile::Module& module = profile.modules[use.second];
        profile::SourceFile found{file.path};
        if (!module.system && module.path == file.path) {
            found.text = text_of_script(file.path, start_time);
        } else if (module.system || symbols::is_system_path(file.path)) {
            found.caveat = "The text of the system's files is not kept.";
        } else if (auto source = copies[{module.path, module.build_id}].find(file.path, evidence)) {
            found = {file.path, std::move(source->text), std::move(source->caveat)};
        }
        // One path has one text, so binaries that were built from different ones leave it without.
        file = !seen[use.first] || file.text == found.text ? std::move(found) : profile::SourceFile{file.path};
        seen[use.first] = true;
    }
}

}  // namespace strobo::read

#include "offline/read/source/source_finder.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "offline/read/source/source_text.h"
#include "offline/symbols/binary_finder.h"
#include "offline/table/text.h"

namespace strobo::read {
namespace {

constexpr size_t kLargestSource = size_t{4} << 20;

bool is_name_character(unsigned char character) { return std::isalnum(character) != 0 || character == '_'; }

/// The word that declares a function: "relax" for "mesh::Grid<int>::relax(double) const". Empty for what the source
/// has no name for, such as a lambda, a parallel region or a Fortran program.
std::string declared_word(std::string_view function) {
    std::string name = table::without_template_arguments(function);
    if (name.find_first_of("[{") != std::string::npos) return "";
    for (size_t at = 0; (at = name.find("(anonymous namespace)")) != std::string::npos;)
        name.erase(at, name.find(')', at) - at + 1);
    name.erase(std::min(name.find_first_of("( ", name.rfind(">::") + 1), name.size()));
    name.erase(0, name.find_last_of(":.") + 1);
    name.erase(std::ranges::find_if_not(name, is_name_character) - name.begin());
    // Fortran's symbols end in an underscore.
    name.erase(name.find_last_not_of('_') + 1);
    return name == "MAIN" ? "" : name;
}

/// Whether a macro is used here, which could declare a function of any name.
bool uses_macro(std::string_view line) {
    for (size_t open = 0; (open = line.find('(', open + 1)) != std::string_view::npos;) {
        size_t start = open;
        while (start > 0 && is_name_character(line[start - 1])) --start;
        if (start < open && std::none_of(&line[start], &line[open], [](unsigned char c) { return std::islower(c); }))
            return true;
    }
    return false;
}

enum class Likeness : uint8_t { differs, unknown, agrees };

/// Whether the functions are declared where the debug information says.
Likeness likeness_of(std::string_view text, const SourceEvidence& evidence) {
    std::vector<std::string_view> lines;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        lines.push_back(text.substr(start, end - start));
    }
    if (evidence.last_line > lines.size()) return Likeness::differs;
    size_t agreeing = 0;
    size_t differing = 0;
    for (const auto& [function, number] : evidence.definitions) {
        const std::string word = declared_word(function);
        if (word.empty()) continue;
        if (number <= lines.size() && boost::icontains(lines[number - 1], word)) {
            ++agreeing;
        } else if (word != "main" && (number > lines.size() || !uses_macro(lines[number - 1]))) {
            ++differing;
        }
    }
    // A few differ in the right file too: those that a #define renames, or that the compiler wrote.
    if (differing * 4 > agreeing) return Likeness::differs;
    return agreeing > 0 ? Likeness::agrees : Likeness::unknown;
}

uint64_t change_time_of(const struct stat& file) {
    return static_cast<uint64_t>(file.st_ctim.tv_sec) * 1'000'000'000 + file.st_ctim.tv_nsec;
}

/// Whether a link on the way to the file was made after `time`, and so may have led elsewhere before.
bool passes_newer_link(const std::filesystem::path& path, uint64_t time) {
    std::filesystem::path walked;
    return std::ranges::any_of(path, [&](const std::filesystem::path& part) {
        struct stat status {};
        return lstat((walked /= part).c_str(), &status) == 0 && S_ISLNK(status.st_mode) &&
               change_time_of(status) > time;
    });
}

}  // namespace

std::optional<std::string> compiled_text(const symbols::BuildPath& path, const symbols::Identity& binary,
                                         const SourceEvidence& evidence) {
    const std::filesystem::path written = path.written();
    struct stat status {};
    if (written.is_absolute() && stat(written.c_str(), &status) == 0 && !passes_newer_link(written, binary.mtime)) {
        auto text = symbols::mtime_of(status) <= binary.mtime ? text_of_file(written, kLargestSource) : std::nullopt;
        // An old file that was moved here, or copied with its times, may be another one.
        const bool arrived_later = change_time_of(status) > binary.mtime;
        return text && arrived_later && likeness_of(*text, evidence) == Likeness::differs ? std::nullopt : text;
    }

    std::vector<std::filesystem::path> places = path.guesses(symbols::origins_of(binary));
    // The usual case: only the build folder, which the path leads through, has been removed.
    const std::filesystem::path stated = path.plain();
    if (stated.is_absolute()) places.push_back(stated);
    std::optional<std::string> found;
    for (const std::filesystem::path& place : places) {
        const auto text = text_of_file(place, kLargestSource);
        if (!text || stat(place.c_str(), &status) != 0) continue;
        const Likeness likeness = likeness_of(*text, evidence);
        if (likeness == Likeness::differs || (likeness == Likeness::unknown && place != stated)) continue;
        if (symbols::mtime_of(status) > binary.mtime || (found && found != text)) return {};
        found = text;
    }
    return found;
}

}  // namespace strobo::read

#include "offline/read/source/likeness.h"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/uuid/detail/md5.hpp>

#include "offline/table/text.h"

namespace strobo::read {
namespace {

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

Likeness likeness_of_definitions(const std::vector<std::string_view>& lines, const SourceEvidence& evidence) {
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
    if (differing * 4 > agreeing) return Likeness::lines_differ;
    return agreeing > 0 ? Likeness::agrees : Likeness::unknown;
}

bool is_in_word(std::string_view line, size_t at) { return at < line.size() && is_name_character(line[at]); }

/// Most compilers point at the start of a token.
bool starts_token(std::string_view line, size_t at) {
    // Clang points past the end of a pragma, and at the end of "= default". rustc points past a closing brace.
    if (at > 0 && at <= line.size() && (line[at - 1] == '}' || line.substr(0, at + 1).ends_with("default")))
        return true;
    if (line.find("pragma") != std::string_view::npos) return true;
    if (at >= line.size() || std::isspace(static_cast<unsigned char>(line[at])) != 0) return false;
    if (line.substr(at).starts_with("//") || line.substr(at).starts_with("/*")) return false;
    return at == 0 || !is_in_word(line, at) || !is_in_word(line, at - 1);
}

/// gfortran points at either end of a token, or just past it. In fixed form, it can point at the card's last column.
bool touches_token(std::string_view line, size_t at) {
    constexpr size_t kLastOfCard = 71;
    // There, a tab stands for the label's field.
    if (line.find('\t') != std::string_view::npos) return true;
    if (at >= line.size()) return at == line.size() || at >= kLastOfCard;
    return at == 0 || !is_in_word(line, at - 1) || !is_in_word(line, at) || !is_in_word(line, at + 1);
}

bool fits_column(std::string_view line, uint32_t column, const std::string& extension) {
    // Columns are counted after the preprocessor in Fortran, and in characters in Rust.
    const bool is_ascii = std::ranges::all_of(line, [](unsigned char byte) { return isascii(byte) != 0; });
    if (column == 0 || extension.starts_with(".F") || !is_ascii) return true;
    return extension.starts_with(".f") ? touches_token(line, column - 1) : starts_token(line, column - 1);
}

}  // namespace

Likeness likeness_of(std::string_view text, const std::filesystem::path& path, const SourceEvidence& evidence) {
    std::vector<std::string_view> lines;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        lines.push_back(text.substr(start, end - start));
    }
    const std::string extension = path.extension();
    bool columns_fit = true;
    for (const auto [number, column] : evidence.marks.places) {
        const std::string_view line = number <= lines.size() ? lines[number - 1] : "";
        if (line.find_first_not_of(" \t\r") == std::string_view::npos) return Likeness::lines_differ;
        columns_fit = columns_fit && fits_column(line, column, extension);
    }
    const Likeness likeness = likeness_of_definitions(lines, evidence);
    return columns_fit ? likeness : std::min(likeness, Likeness::columns_differ);
}

bool has_md5(std::string_view text, std::string_view md5) {
    boost::uuids::detail::md5 hash;
    hash.process_bytes(text.data(), text.size());
    boost::uuids::detail::md5::digest_type digest;
    hash.get_digest(digest);
    // The digest is of words or of bytes, by Boost's version. Both give the same digits.
    std::string digits;
    boost::algorithm::hex(std::begin(digest), std::end(digest), std::back_inserter(digits));
    return digits == boost::algorithm::hex(std::string(md5));
}

}  // namespace strobo::read

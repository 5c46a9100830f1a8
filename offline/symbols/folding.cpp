#include "offline/symbols/folding.h"

#include <algorithm>
#include <set>

#include "offline/symbols/libraries.h"
#include "offline/symbols/names.h"
#include "offline/symbols/symbol_table.h"

namespace strobo::symbols {
namespace {

constexpr std::string_view kNoteOfGold = ".note.gnu.gold-version";

/// Whether it is a name of C++, of Rust or of a Fortran module, which have no way to declare an alias.
bool is_mangled(std::string_view symbol) {
    const std::string_view stem = stem_of(symbol);
    return !stem.starts_with("__GI_") && readable_name(stem).function != stem;
}

/// The same for "dgemm", "dgemm_" and "DGEMM", and for the several constructors that C++ makes of one.
std::string spelling_of(const Symbol& symbol) {
    const ReadableName name = readable_name(symbol.name);
    if (is_mangled(symbol.name)) return name.function + name.parameters + name.region;
    std::string spelling = name.function.substr(0, name.function.find_last_not_of('_') + 1);
    spelling.erase(0, spelling.find_first_not_of('_'));
    std::ranges::transform(spelling, spelling.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return spelling;
}

/// Whether a programmer gave `first` the second name `other`.
bool is_declared_alias(const Symbol& first, const Symbol& other, Folding folding) {
    // An old version of a library's function is kept under its name and a made-up one.
    if ((first.name.find('@') != std::string_view::npos) != (other.name.find('@') != std::string_view::npos))
        return true;
    if (is_mangled(first.name) || is_mangled(other.name)) return false;
    // "__libc_malloc" for "malloc".
    if (other.name.starts_with("__") && !first.name.starts_with("__")) return true;
    if (folding == Folding::linker) return false;
    // A compiler leaves exported functions their own addresses. "je_malloc" is an inner name of "malloc".
    return other.exported || (first.exported && other.name.ends_with("_" + std::string(stem_of(first.name))));
}

}  // namespace

Folding folding_of(const ElfFile& file, std::string_view file_name) {
    if (library_named(file_name) != Library::other) return Folding::none;
    const auto names_folding_linker = [](ElfSections& sections) {
        const std::string_view tools = sections.get(".comment");
        return sections.count(kNoteOfGold) > 0 || tools.find("LLD ") != std::string_view::npos ||
               tools.find("mold ") != std::string_view::npos;
    };
    ElfSections own(file.elf());
    if (names_folding_linker(own)) return Folding::linker;
    if (own.count(".comment") > 0) return Folding::compiler;
    // Stripping may have moved the comment to the debug file. A file from memory has no sections at all.
    const auto& separate = file.debug_file().sections;
    const bool by_linker = separate ? names_folding_linker(*separate) : file.is_memory_image();
    return by_linker ? Folding::linker : Folding::compiler;
}

bool is_linked_by_gold(const ElfFile& file) { return ElfSections(file.elf()).count(kNoteOfGold) > 0; }

std::vector<Symbol> folded_among(std::span<const Symbol> symbols, Folding folding) {
    const Symbol& first = symbols.front();
    if (folding == Folding::none || first.size == 0) return {};
    std::vector<Symbol> folded;
    std::set seen{spelling_of(first)};
    for (const Symbol& other : symbols.subspan(1)) {
        if (other.size != first.size || is_declared_alias(first, other, folding)) continue;
        const bool static_namesake = other.name == first.name && other.source != first.source;
        if (seen.insert(spelling_of(other)).second || static_namesake) folded.push_back(other);
    }
    return folded;
}

}  // namespace strobo::symbols

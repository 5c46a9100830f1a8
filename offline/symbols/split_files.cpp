#include "offline/symbols/split_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include "offline/symbols/byte_reader.h"

namespace strobo::symbols {
namespace {

/// A package's index is described in section 7.3.5 of the DWARF 5 standard. GNU's for DWARF 4 has the same layout.
std::optional<SplitSections> sections_in_package(ElfSections& package, uint64_t unit_id) {
    ByteReader index(package.get(".debug_cu_index"));
    const uint64_t version = index.fixed(4);
    const uint64_t columns = index.fixed(4);
    const uint64_t units = index.fixed(4);
    const uint64_t slots = index.fixed(4);
    ByteReader ids(index.take(slots * 8));
    ByteReader rows(index.take(slots * 4));
    ByteReader kinds(index.take(columns * 4));
    uint64_t row = 0;
    while (row == 0 && !ids.at_end()) {
        const uint64_t number = rows.fixed(4);
        if (ids.fixed(8) == unit_id) row = number;
    }
    if (row == 0 || row > units || index.failed()) return {};

    enum Kind : uint8_t { info = 1, abbreviations = 3, string_offsets = 6, range_lists = 8 };
    ByteReader offsets(index.rest(), (row - 1) * columns * 4);
    ByteReader sizes(index.rest(), (units + row - 1) * columns * 4);
    SplitSections sections{.strings = package.get(".debug_str.dwo")};
    while (!kinds.at_end()) {
        const uint64_t kind = kinds.fixed(4);
        const uint64_t offset = offsets.fixed(4);
        const uint64_t size = sizes.fixed(4);
        const auto part_of = [&](std::string_view name) { return ByteReader(package.get(name), offset).take(size); };
        if (kind == info) sections.info = part_of(".debug_info.dwo");
        if (kind == abbreviations) sections.abbreviations = part_of(".debug_abbrev.dwo");
        if (kind == string_offsets) sections.string_offsets = part_of(".debug_str_offsets.dwo");
        if (kind == range_lists && version >= 5) sections.range_lists = part_of(".debug_rnglists.dwo");
    }
    return sections;
}

}  // namespace

SplitFiles::SplitFiles(const DwarfFile& binary, std::vector<std::filesystem::path> near)
    : binary_(binary), near_(std::move(near)) {
    for (std::filesystem::path path : near_) {
        if (path.extension() == ".debug") path.replace_extension();
        path += ".dwp";
        if (access(path.c_str(), F_OK) == 0) packages_.emplace_back(path, ElfSections::open(path));
    }
}

std::unique_ptr<SplitUnit> SplitFiles::from_object(ElfSections& object, Dwarf_Die skeleton) const {
    // With -fdebug-types-section, each type has a section of this name too. The compilation unit tends to come last.
    for (size_t left = object.count(".debug_info.dwo"); left > 0; --left) {
        const SplitSections sections{object.get(".debug_info.dwo", left - 1), object.get(".debug_abbrev.dwo"),
                                     object.get(".debug_str_offsets.dwo"), object.get(".debug_str.dwo"),
                                     object.get(".debug_rnglists.dwo")};
        if (!object.problem().empty()) break;
        if (auto unit = SplitUnit::open(sections, skeleton, binary_)) return unit;
    }
    return nullptr;
}

std::unique_ptr<SplitUnit> SplitFiles::open(Dwarf_Die skeleton, const BuildPath& path, std::string& problem) {
    std::string first_problem;
    const auto note_failure = [&](const std::filesystem::path& place, const ElfSections* file) {
        if (!first_problem.empty() || access(place.c_str(), F_OK) != 0) return;
        const char* unopened = access(place.c_str(), R_OK) == 0 ? "is damaged" : "may not be read by you";
        first_problem = fmt::format("{} {}", place.string(), file ? "is from another build, or damaged" : unopened);
    };
    for (const auto& [place, package] : packages_) {
        const auto sections = package ? sections_in_package(*package, split_unit_id(skeleton)) : std::nullopt;
        if (auto unit =
                sections && package->problem().empty() ? SplitUnit::open(*sections, skeleton, binary_) : nullptr) {
            return unit;
        }
        note_failure(place, package.get());
    }
    std::vector<std::filesystem::path> places{path.plain()};
    std::ranges::move(path.guesses(near_), std::back_inserter(places));
    for (const std::filesystem::path& other : near_) places.push_back(other.parent_path() / path.name.filename());
    for (const std::filesystem::path& place : places) {
        const auto object = ElfSections::open(place);
        if (auto unit = object ? from_object(*object, skeleton) : nullptr) return unit;
        note_failure(place, object.get());
    }
    if (problem.empty()) problem = first_problem.empty() ? places[0].string() + " is missing" : first_problem;
    return nullptr;
}

}  // namespace strobo::symbols

#include "offline/symbols/debug_files.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <functional>

#include "offline/symbols/byte_reader.h"

namespace strobo::symbols {
namespace {

using Places = std::vector<std::filesystem::path>;

constexpr char kSystemDebugFolder[] = "/usr/lib/debug";

Places places_by_build_id(const std::string& id) {
    if (id.size() <= 2) return {};
    return {fmt::format("{}/.build-id/{}/{}.debug", kSystemDebugFolder, id.substr(0, 2), id.substr(2))};
}

DebugFile first_that_belongs(const Places& places, const std::function<bool(ElfSections&)>& belongs) {
    std::string problem;
    for (const std::filesystem::path& place : places) {
        auto file = ElfSections::open(place);
        if (file && belongs(*file)) return {std::move(file), place};
        if (!problem.empty() || access(place.c_str(), F_OK) != 0) continue;
        const char* unopened = access(place.c_str(), R_OK) == 0 ? "is damaged" : "may not be read by you";
        problem = fmt::format("{} {}", place.string(), file ? "is from another build, or damaged" : unopened);
    }
    return {.problem = problem};
}

bool has_checksum(Elf* elf, GElf_Word crc) {
    size_t size = 0;
    const char* bytes = elf_rawfile(elf, &size);
    return bytes != nullptr && crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size) == crc;
}

struct CommonFileLink {
    std::string_view name, id;
};

/// DWARF 5's .debug_sup, which both files have, or GNU's older .gnu_debugaltlink, whose id is the common file's build
/// id.
std::optional<CommonFileLink> common_file_link(ElfSections& file) {
    const bool standard = file.count(".debug_sup") > 0;
    constexpr size_t kVersionAndRole = 3;
    ByteReader link =
        standard ? ByteReader(file.get(".debug_sup"), kVersionAndRole) : ByteReader(file.get(".gnu_debugaltlink"));
    const std::string_view name = link.take(link.rest().find('\0'));
    link.take(1);
    const std::string_view id = standard ? link.take(link.unsigned_leb()) : link.rest();
    return link.failed() ? std::nullopt : std::optional(CommonFileLink{name, id});
}

}  // namespace

std::string to_hex(std::string_view bytes) {
    std::string hex;
    for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return hex;
}

std::string build_id_of(Elf* elf) {
    const void* bytes = nullptr;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return size > 0 ? to_hex({static_cast<const char*>(bytes), static_cast<size_t>(size)}) : "";
}

DebugFile find_debug_file(Elf* binary, const Places& origins) {
    const std::string id = build_id_of(binary);
    GElf_Word crc = 0;
    const char* link = dwelf_elf_gnu_debuglink(binary, &crc);
    if (link == nullptr && id.empty()) return {};
    Places places = places_by_build_id(id);
    for (const std::filesystem::path& origin : origins) {
        const std::filesystem::path folder = origin.parent_path();
        const std::string name = link != nullptr ? link : origin.filename().string() + ".debug";
        // A link may give the binary's own name, for a file in one of the other folders.
        if (std::error_code ignored; !std::filesystem::equivalent(folder / name, origin, ignored))
            places.push_back(folder / name);
        places.insert(places.end(), {folder / ".debug" / name, kSystemDebugFolder / folder.relative_path() / name});
    }
    return first_that_belongs(places, [&](const ElfSections& file) {
        return id.empty() ? has_checksum(file.elf(), crc) : build_id_of(file.elf()) == id;
    });
}

std::optional<DebugFile> find_common_debug_file(ElfSections& file, const Places& near) {
    const auto link = common_file_link(file);
    if (!link) return {};
    const std::filesystem::path name = link->name;
    const std::string id = to_hex(link->id);

    Places places = places_by_build_id(id);
    for (const std::filesystem::path& path : near) {
        places.insert(places.end(), {path.parent_path() / name, path.parent_path() / name.filename()});
    }
    DebugFile found = first_that_belongs(places, [&](ElfSections& other) {
        const auto own = common_file_link(other);
        return own ? own->name.empty() && own->id == link->id : build_id_of(other.elf()) == id;
    });
    if (!found.sections && found.problem.empty()) found.problem = name.string() + " is missing";
    return found;
}

}  // namespace strobo::symbols

// Only what an index takes is read here: where each entry lies, and where its function starts. libunwind reads the
// rest.

#include "collector/unwind/frame_section.h"
#include "collector/system/own_memory.h"

#include <algorithm>
#include <cstring>
#include <optional>

namespace strobo::collector {
namespace {

/// Reads zeros past the end.
struct FieldReader {
    std::span<uint8_t> bytes;
    size_t at;

    uint64_t number(size_t size) noexcept {
        uint64_t value = 0;
        if (at <= bytes.size() && size <= bytes.size() - at) std::memcpy(&value, &bytes[at], size);
        at += size;
        return value;
    }

    void skip_leb128() noexcept {
        while ((number(1) & 0x80) != 0) continue;
    }

    /// A pointer in one of the DW_EH_PE encodings, without what it is relative to.
    std::optional<uint64_t> encoded(uint8_t encoding) noexcept {
        constexpr size_t kSizes[] = {8, 0, 2, 4, 8, 0, 0, 0};
        const size_t size = kSizes[encoding & 7];
        if (size == 0) return std::nullopt;
        const size_t unused = 64 - 8 * size;
        const uint64_t value = number(size);
        return (encoding & 8) != 0 ? static_cast<int64_t>(value << unused) >> unused : value;
    }
};

/// A CIE, which holds what functions have in common, or an FDE, which describes one.
struct FrameEntry {
    size_t start, id_place, id_size, end;
    uint64_t id;

    [[nodiscard]] FieldReader body(std::span<uint8_t> section) const noexcept {
        return {section.first(end), id_place + id_size};
    }
};

std::optional<FrameEntry> frame_entry_at(std::span<uint8_t> section, size_t start) noexcept {
    FieldReader reader{section, start};
    uint64_t length = reader.number(4);
    const size_t id_size = length == UINT32_MAX ? 8 : 4;
    if (id_size == 8) length = reader.number(8);
    if (length < id_size || reader.at > section.size() || length > section.size() - reader.at) return std::nullopt;
    const size_t id_place = reader.at;
    return FrameEntry{start, id_place, id_size, id_place + length, reader.number(id_size)};
}

template <typename Visit>
void for_each_frame_entry(std::span<uint8_t> section, Visit visit) noexcept {
    for (size_t at = 0; at < section.size();) {
        const auto entry = frame_entry_at(section, at);
        // A zero ends a list, but a linker that could not make sense of the lists leaves several in a row.
        if (!entry && FieldReader{section, at}.number(4) != 0) return;
        if (entry) visit(*entry);
        at = entry ? entry->end : at + 4;
    }
}

void rewrite_as_eh_frame(std::span<uint8_t> section, const FrameEntry& entry) noexcept {
    const bool is_cie = entry.id == (entry.id_size == 4 ? UINT32_MAX : UINT64_MAX);
    const uint64_t id = is_cie ? 0 : entry.id_place - entry.id;
    std::memcpy(&section[entry.id_place], &id, entry.id_size);

    // Version 4 adds two sizes after the augmentation. Zeros at the end are instructions that do nothing.
    const std::span body = section.first(entry.end).subspan(entry.id_place + entry.id_size);
    if (!is_cie || body.size() < 4 || body[0] != 4 || body[1] != 0) return;
    body[0] = 3;
    std::fill(std::copy(body.begin() + 4, body.end(), body.begin() + 2), body.end(), 0);
}

/// How the FDEs of a CIE give their functions' addresses.
std::optional<uint8_t> address_encoding(FieldReader cie) noexcept {
    constexpr uint8_t kAbsolute = 0;
    const uint64_t version = cie.number(1);
    FieldReader augmentation = cie;
    while (cie.number(1) != 0) continue;
    if (augmentation.number(1) != 'z') return kAbsolute;
    cie.skip_leb128();  // The alignments of code and data, the return address's column, and the augmentation's size.
    cie.skip_leb128();
    version == 1 ? static_cast<void>(cie.number(1)) : cie.skip_leb128();
    cie.skip_leb128();
    for (uint64_t letter = augmentation.number(1); letter != 0; letter = augmentation.number(1)) {
        if (letter == 'R') return static_cast<uint8_t>(cie.number(1));
        if (letter == 'L') cie.number(1);
        if (letter == 'P' && !cie.encoded(static_cast<uint8_t>(cie.number(1)))) return std::nullopt;
    }
    return kAbsolute;
}

/// 0 for a CIE, and for a function that the linker dropped.
uintptr_t function_start(std::span<uint8_t> section, uintptr_t address, const FrameEntry& entry) noexcept {
    constexpr uint8_t kRelativeToField = 0x10;
    const int64_t distance = entry.id_size == 4 ? static_cast<int32_t>(entry.id) : static_cast<int64_t>(entry.id);
    const size_t cie_place = entry.id_place - distance;
    const auto cie = distance != 0 && cie_place < section.size() ? frame_entry_at(section, cie_place) : std::nullopt;
    const auto encoding = cie && cie->id == 0 ? address_encoding(cie->body(section)) : std::nullopt;
    if (!encoding || (*encoding & 0xf0) > kRelativeToField) return 0;
    FieldReader fde = entry.body(section);
    const uintptr_t base = (*encoding & kRelativeToField) != 0 ? address + fde.at : 0;
    const uint64_t start = fde.encoded(*encoding).value_or(0);
    const uint64_t size = fde.encoded(*encoding).value_or(0);
    return start != 0 && size != 0 ? base + start : 0;
}

}  // namespace

void FrameSection::adopt(std::span<uint8_t> bytes, uintptr_t address, Format format) noexcept {
    size_t entry_count = 0;
    for_each_frame_entry(bytes, [&](const FrameEntry& entry) {
        if (format == Format::debug_frame) rewrite_as_eh_frame(bytes, entry);
        ++entry_count;
    });
    auto* index = static_cast<Indexed*>(map_pages(entry_count * sizeof(Indexed)));
    if (index == nullptr) return;
    size_t count = 0;
    for_each_frame_entry(bytes, [&](const FrameEntry& entry) {
        const uintptr_t code = function_start(bytes, address, entry);
        if (code != 0) index[count++] = {code, address + entry.start};
    });
    std::ranges::sort(index, index + count, {}, &Indexed::code);
    index_ = {index, count};
    addresses_ = {address & ~uintptr_t{7}, (address + bytes.size() + 7) & ~uintptr_t{7}};
    shift_ = address_of(bytes.data()) - address;
}

uintptr_t FrameSection::entry_before(uintptr_t code) const noexcept {
    const auto next = std::ranges::upper_bound(index_, code, {}, &Indexed::code);
    return next == index_.begin() ? 0 : std::prev(next)->entry;
}

}  // namespace strobo::collector

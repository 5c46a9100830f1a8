#pragma once

#include <cstdint>
#include <string_view>

namespace strobo::symbols {

/// Reads the little-endian numbers of DWARF from bytes that may be damaged. Past the end, every number is 0.
class ByteReader {
public:
    explicit ByteReader(std::string_view bytes, uint64_t offset = 0) : rest_(bytes) { take(offset); }

    [[nodiscard]] bool at_end() const { return rest_.empty(); }
    /// Whether anything was read past the end.
    [[nodiscard]] bool failed() const { return failed_; }
    [[nodiscard]] std::string_view rest() const { return rest_; }

    std::string_view take(uint64_t size) {
        failed_ |= size > rest_.size();
        const std::string_view taken = failed_ ? "" : rest_.substr(0, size);
        rest_ = failed_ ? "" : rest_.substr(size);
        return taken;
    }

    uint64_t fixed(uint64_t size) {
        uint64_t number = 0;
        take(size).copy(reinterpret_cast<char*>(&number), sizeof number);
        return number;
    }

    uint64_t unsigned_leb() { return leb(false); }
    int64_t signed_leb() { return static_cast<int64_t>(leb(true)); }

    struct Unit {
        std::string_view bytes;
        uint8_t offset_size;
    };

    /// A part of a section that starts with its own length, whose form tells 32-bit DWARF from 64-bit.
    Unit unit() {
        const uint64_t length = fixed(4);
        return length == UINT32_MAX ? Unit{take(fixed(8)), 8} : Unit{take(length), 4};
    }

private:
    uint64_t leb(bool is_signed) {
        uint64_t number = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            const uint64_t byte = fixed(1);
            number |= (byte & 0x7f) << shift;
            if ((byte & 0x80) != 0) continue;
            const bool negative = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
            return negative ? number | ~uint64_t{0} << (shift + 7) : number;
        }
        return number;
    }

    std::string_view rest_;
    bool failed_ = false;
};

}  // namespace strobo::symbols

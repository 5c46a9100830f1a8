#include "collector/unwind/x86_encoding.h"

namespace strobo::collector {
namespace {

// What follows each opcode:
//   .  nothing      m  ModRM              b  one byte     w  two bytes     d  four bytes     a  an address
//   z  two or four bytes, by operand size                 v  two, four or eight
//   B  m and b      Z  m and z            t  m, and a value if it is `test`
//   p  it is a prefix                     x  it is invalid or privileged, or starts another map
constexpr char kOneByteOperands[] =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "pppppppppppppppp"
    "................"
    "xxxmppppzZbBxxxx"
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZx.xxxxxx"
    "mmmmxxx.mmmmmmmm"
    "bbbbxxxxddxbxxxx"
    "pxppx.tt..xx..mm";
constexpr char kTwoByteOperands[] =
    "mmmmx.xxxxxxxm.B"
    "mmmmmmmmmmmmmmmm"
    "xxxxxxxxmmmmmmmm"
    "x.x.xxxxxxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.xxxxmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "xx.mBmxxxxxmBmmm"
    "mmmmmmmmmxBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmx";

class X86Splitter {
public:
    explicit X86Splitter(std::span<const uint8_t> bytes) noexcept : bytes_(bytes) {}

    X86Encoding split() noexcept {
        fields_.rm = -1;
        fields_.base = X86Encoding::kNoBase;
        read_prefixes();
        read_opcode();
        fields_.is_64_bit = (rex_ & 8) != 0;
        fields_.in_opcode = extended(fields_.opcode, 1);
        if (!read_operands(operands()) || at_ > bytes_.size()) return {};
        fields_.size = static_cast<uint8_t>(at_);
        return fields_;
    }

private:
    [[nodiscard]] uint8_t peek() const noexcept { return at_ < bytes_.size() ? bytes_[at_] : 0; }
    uint8_t next() noexcept {
        const uint8_t byte = peek();
        ++at_;
        return byte;
    }
    int32_t next_signed(int size) noexcept {
        uint64_t value = 0;
        for (int i = 0; i < size; ++i) value |= uint64_t{next()} << 8 * i;
        const int unused = 64 - 8 * size;
        return static_cast<int32_t>(static_cast<int64_t>(value << unused) >> unused);
    }
    [[nodiscard]] int extended(int number, int rex_bit) const noexcept {
        return (number & 7) | ((rex_ & rex_bit) != 0 ? 8 : 0);
    }

    void read_prefixes() noexcept {
        while (kOneByteOperands[peek()] == 'p') {
            const uint8_t prefix = next();
            fields_.has_rex = prefix >> 4 == 4;
            rex_ = fields_.has_rex ? prefix : 0;
            if (prefix == 0x66) fields_.is_16_bit = true;
            if (prefix == 0x67) short_address_ = true;
            if (prefix == 0x64 || prefix == 0x65) in_segment_ = true;
            if (prefix == 0xf2 || prefix == 0xf3) fields_.repeat = prefix;
        }
    }

    void read_opcode() noexcept {
        const uint8_t first = next();
        const bool is_xop = first == 0x8f && (peek() & 0x1f) >= 8;
        if (first == 0xc4 || first == 0xc5 || first == 0x62 || is_xop) {
            read_vector_prefix(first);
        } else if (first == 0x0f) {
            fields_.map = peek() == 0x38 ? 2 : peek() == 0x3a ? 3 : 1;
            if (fields_.map != 1) next();
        }
        fields_.opcode = fields_.map == 0 && !fields_.is_vector ? first : next();
    }

    void read_vector_prefix(uint8_t first) noexcept {
        constexpr uint8_t kImpliedRepeat[] = {0, 0, 0xf3, 0xf2};
        const bool is_short = first == 0xc5;
        const uint8_t second = next();
        const uint8_t last = is_short ? second : next();
        if (first == 0x62) next();
        rex_ = is_short ? ~second >> 5 & 4 : (~second >> 5 & 7) | (last >> 4 & 8);
        fields_.is_vector = true;
        fields_.map = is_short ? 1 : second & (first == 0x62 ? 7 : 0x1f);
        fields_.third = ~last >> 3 & 15;
        fields_.repeat = kImpliedRepeat[last & 3];
    }

    [[nodiscard]] char operands() const noexcept {
        switch (fields_.map) {
            case 0:
                return fields_.is_vector ? 'x' : kOneByteOperands[fields_.opcode];
            case 1: {
                const char plain = kTwoByteOperands[fields_.opcode];
                return !fields_.is_vector || plain == 'B' || fields_.opcode == 0x77 ? plain : 'm';
            }
            case 2:
            case 5:
            case 6:
            case 9:
                return 'm';
            case 3:
            case 8:
                return 'B';
            default:
                return 'x';
        }
    }

    bool read_operands(char kind) noexcept {
        if (kind == 'm' || kind == 'B' || kind == 'Z' || kind == 't') read_modrm();
        const int word = fields_.is_16_bit && !fields_.is_64_bit ? 2 : 4;
        int size = 0;
        if (kind == 'b' || kind == 'B') size = 1;
        if (kind == 'w') size = 2;
        if (kind == 'd') size = 4;
        if (kind == 'z' || kind == 'Z') size = word;
        if (kind == 'v') size = fields_.is_64_bit ? 8 : word;
        if (kind == 'a') size = short_address_ ? 4 : 8;
        if (kind == 't' && (fields_.reg & 7) < 2) size = fields_.opcode == 0xf6 ? 1 : word;
        if (size != 0) fields_.immediate = next_signed(size);
        return kind != 'x';
    }

    void read_modrm() noexcept {
        const uint8_t modrm = next();
        const int mode = modrm >> 6;
        fields_.reg = extended(modrm >> 3, 4);
        if (mode == 3) {
            fields_.rm = extended(modrm, 1);
            return;
        }
        const bool has_sib = (modrm & 7) == 4;
        const uint8_t base = has_sib ? next() : modrm;
        const bool has_index = has_sib && extended(base >> 3, 2) != 4;
        const bool lacks_base = mode == 0 && (base & 7) == 5;
        if (mode != 0 || lacks_base) fields_.displacement = next_signed(mode == 1 ? 1 : 4);
        if (has_index || short_address_ || in_segment_ || (lacks_base && has_sib)) return;
        fields_.base = lacks_base ? X86Encoding::kRelativeToPc : extended(base, 1);
    }

    std::span<const uint8_t> bytes_;
    size_t at_ = 0;
    int rex_ = 0;
    bool short_address_ = false, in_segment_ = false;
    X86Encoding fields_{};
};

}  // namespace

X86Encoding split_x86(std::span<const uint8_t> bytes) noexcept { return X86Splitter(bytes).split(); }

}  // namespace strobo::collector

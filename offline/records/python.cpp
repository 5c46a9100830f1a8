#include "offline/records/python.h"

#include <boost/locale/utf.hpp>
#include <cstring>

#include "offline/records/fields.h"
#include "runtime/safe/format/python.h"

namespace strobo::records {
namespace {

std::string as_utf8(std::string_view characters, uint64_t width) {
    if (width != 1 && width != 2 && width != 4) throw Damage("a Python name has characters of no known width");
    std::string text;
    for (; characters.size() >= width; characters.remove_prefix(width)) {
        uint32_t character = 0;
        std::memcpy(&character, characters.data(), width);
        // Python keeps each byte of a path that is not UTF-8 as one of these surrogates.
        if (character >= 0xdc80 && character <= 0xdcff) {
            text += static_cast<char>(character);
        } else {
            using namespace boost::locale::utf;
            utf_traits<char>::encode(is_valid_codepoint(character) ? character : 0xfffd, std::back_inserter(text));
        }
    }
    return text;
}

void decode_code(std::string_view message, Python& python) {
    using enum format::PythonCodeField;
    PythonCode code;
    uint32_t number = 0;
    for_each_field<format::PythonCodeField>(message, [&](auto field, Value value) {
        if (field == id) number = narrowed<uint32_t>(value.number);
        if (field == name) code.name = value.bytes;
        if (field == name_width) code.name = as_utf8(code.name, value.number);
        if (field == file) code.file = value.bytes;
        if (field == file_width) code.file = as_utf8(code.file, value.number);
        if (field == first_line) code.first_line = narrowed<uint32_t>(value.number);
        if (field == line_table) code.line_table = value.bytes;
    });
    python.code[number] = std::move(code);
}

/// 3.9 has pairs of bytes: how far the next line's code starts, and how far its number lies.
int64_t line_by_starts(std::string_view table, int64_t line, uint64_t offset) {
    for (uint64_t start = 0; table.size() >= 2; table.remove_prefix(2)) {
        if ((start += static_cast<uint8_t>(table[0])) > offset) break;
        line += static_cast<int8_t>(table[1]);
    }
    return line;
}

/// 3.10 has pairs too: the length of a stretch of code, and how far its line's number lies.
int64_t line_by_stretches(std::string_view table, int64_t line, uint64_t offset) {
    constexpr int8_t kNoLine = -128;
    for (uint64_t end = 0; table.size() >= 2; table.remove_prefix(2)) {
        const auto change = static_cast<int8_t>(table[1]);
        if (change != kNoLine) line += change;
        if ((end += static_cast<uint8_t>(table[0])) > offset) return change != kNoLine ? line : 0;
    }
    return 0;
}

/// Six bits a byte, lowest first, and the sign in the lowest of all.
int64_t signed_number_at(std::string_view bytes) {
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes.size() && i < 6; ++i) {
        bits |= static_cast<uint64_t>(bytes[i] & 63) << 6 * i;
        if ((bytes[i] & 64) == 0) break;
    }
    return static_cast<int64_t>(bits >> 1) * ((bits & 1) != 0 ? -1 : 1);
}

/// From 3.11, only the first byte of an entry has the top bit. It has the entry's form and its count of instructions.
int64_t line_by_locations(std::string_view table, int64_t line, uint64_t index) {
    constexpr int kNextLines = 10, kAnyLine = 13, kNoLine = 15;
    uint64_t end = 0;
    for (size_t at = 0; at < table.size(); ++at) {
        if ((table[at] & 128) == 0) continue;
        const int form = table[at] >> 3 & 15;
        if (form >= kNextLines && form < kAnyLine) line += form - kNextLines;
        if (form >= kAnyLine && form < kNoLine) line += signed_number_at(table.substr(at + 1));
        if ((end += (table[at] & 7) + 1) > index) return form != kNoLine ? line : 0;
    }
    return 0;
}

}  // namespace

void decode_python(std::string_view message, Python& python) {
    for_each_field<format::PythonField>(message, [&](auto field, Value value) {
        if (field == format::PythonField::minor_version) python.minor_version = narrowed<uint32_t>(value.number);
        if (field == format::PythonField::code) decode_code(value.bytes, python);
    });
}

uint32_t line_at(const PythonCode& code, uint32_t minor_version, uint32_t place) {
    if (place == 0) return code.first_line;
    if (place == format::PythonFrame::kLastPlace) return 0;
    const uint64_t index = place - 1;
    const int64_t line = minor_version == 9    ? line_by_starts(code.line_table, code.first_line, 2 * index)
                         : minor_version == 10 ? line_by_stretches(code.line_table, code.first_line, 2 * index)
                                               : line_by_locations(code.line_table, code.first_line, index);
    return line > 0 && line <= INT32_MAX ? static_cast<uint32_t>(line) : 0;
}

}  // namespace strobo::records

#include "offline/symbols/unicode.h"

#include <algorithm>
#include <vector>

namespace strobo::symbols {
namespace {

constexpr uint64_t kLastCharacter = 0x10ffff;
constexpr uint64_t kPunycodeBase = 36;
constexpr uint64_t kHighestThreshold = 26;

/// Section 6.1 of the RFC, whose constants these are.
uint64_t next_punycode_bias(uint64_t delta, uint64_t characters, bool first) {
    delta /= first ? 700 : 2;
    delta += delta / characters;
    uint64_t bias = 0;
    for (; delta > (kPunycodeBase - 1) * kHighestThreshold / 2; delta /= kPunycodeBase - 1) bias += kPunycodeBase;
    return bias + kPunycodeBase * delta / (delta + 38);
}

/// Takes one number of variable length off the front of `coded`.
std::optional<uint64_t> punycode_number(std::string_view& coded, uint64_t bias) {
    uint64_t number = 0;
    for (uint64_t weight = 1, step = kPunycodeBase; !coded.empty() && weight <= UINT32_MAX; step += kPunycodeBase) {
        const size_t digit = std::string_view("abcdefghijklmnopqrstuvwxyz0123456789").find(coded[0]);
        if (digit == std::string_view::npos) break;
        coded.remove_prefix(1);
        number += digit * weight;
        const uint64_t threshold = step <= bias ? 1 : std::min(step - bias, kHighestThreshold);
        if (digit < threshold) return number;
        weight *= kPunycodeBase - threshold;
    }
    return {};
}

}  // namespace

std::optional<std::string> utf8_of(std::span<const uint32_t> points) {
    std::string text;
    for (const uint32_t point : points) {
        if (point < ' ' || point > kLastCharacter || (point >= 0xd800 && point <= 0xdfff)) return {};
        const int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
        constexpr uint32_t kLeadingBits[] = {0, 0xc0, 0xe0, 0xf0};
        text += static_cast<char>(kLeadingBits[following] | point >> 6 * following);
        for (int i = following - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> 6 * i & 0x3f));
    }
    return text;
}

std::optional<std::string> from_punycode(std::string_view plain, std::string_view coded) {
    std::vector<uint32_t> points(plain.begin(), plain.end());
    for (uint64_t point = 128, place = 0, bias = 72; !coded.empty(); ++place) {
        const auto delta = punycode_number(coded, bias);
        if (!delta) return {};
        const uint64_t characters = points.size() + 1;
        bias = next_punycode_bias(*delta, characters, points.size() == plain.size());
        point += (place + *delta) / characters;
        place = (place + *delta) % characters;
        if (point > kLastCharacter) return {};
        points.insert(points.begin() + static_cast<ptrdiff_t>(place), static_cast<uint32_t>(point));
    }
    return utf8_of(points);
}

}  // namespace strobo::symbols

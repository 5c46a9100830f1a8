#include "runtime/safe/settings/words.h"

namespace strobo::settings {

std::string_view variable(char** environment, std::string_view name) noexcept {
    for (; environment != nullptr && *environment != nullptr; ++environment) {
        const char* entry = *environment;
        size_t same = 0;
        while (same < name.size() && entry[same] == name[same]) ++same;
        if (same == name.size() && entry[same] == '=') return entry + same + 1;
    }
    return {};
}

std::string_view trimmed(std::string_view text) noexcept {
    constexpr std::string_view kSpace = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    return {text.data(), text.find_last_not_of(kSpace) + 1};
}

std::string_view take_field(std::string_view& text, char separator) noexcept {
    const std::string_view field(text.data(), std::min(text.find(separator), text.size()));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
}

std::string_view base_name(std::string_view path) noexcept {
    path.remove_prefix(path.rfind('/') + 1);
    return path;
}

bool is_word(std::string_view text, std::string_view lower) noexcept {
    return std::ranges::equal(text, lower, [](char given, char wanted) {
        return (given >= 'A' && given <= 'Z' ? given - 'A' + 'a' : given) == wanted;
    });
}

std::optional<uint64_t> whole_number(std::string_view text) noexcept {
    constexpr size_t kMostDigits = 19;
    text = trimmed(text);
    if (text.empty() || text.size() > kMostDigits) return std::nullopt;
    uint64_t value = 0;
    for (const char digit : text) {
        if (digit < '0' || digit > '9') return std::nullopt;
        value = value * 10 + static_cast<uint64_t>(digit - '0');
    }
    return value;
}

void Writer::put(char letter) noexcept {
    fits_ = size_ + 1 < buffer_.size();
    if (!fits_) return;
    buffer_[size_++] = letter;
    buffer_[size_] = '\0';
}

Writer& Writer::text(std::string_view words) noexcept {
    for (const char letter : words) put(letter);
    return *this;
}

Writer& Writer::number(uint64_t value, int width, unsigned base) noexcept {
    char digits[64];
    int count = 0;
    for (; value != 0 || count < width; value /= base) digits[count++] = "0123456789abcdef"[value % base];
    while (count > 0) put(digits[--count]);
    return *this;
}

Writer& Writer::name(std::string_view words, size_t limit) noexcept {
    for (const char letter : std::string_view(words.data(), std::min(words.size(), limit))) {
        const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                           (letter >= '0' && letter <= '9') || letter == '.' || letter == '-' || letter == '+';
        put(plain ? letter : '_');
    }
    return *this;
}

}  // namespace strobo::settings

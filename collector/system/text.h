#pragma once

#include <algorithm>
#include <charconv>
#include <climits>
#include <concepts>
#include <cstring>
#include <string_view>

#include "runtime/safe/settings/words.h"

namespace strobo::collector {

/// A string in a fixed buffer, cut short when that is full. Signal-safe.
template <size_t kCapacity>
class Text {
public:
    constexpr Text() noexcept : bytes_{} {}
    template <typename... Parts>
    explicit Text(const Parts&... parts) noexcept {
        bytes_[0] = '\0';
        (append(parts), ...);
    }

    void append(std::string_view part) noexcept {
        const size_t count = std::min(part.size(), kCapacity - 1 - size_);
        std::copy_n(part.data(), count, bytes_ + size_);
        size_ += count;
        bytes_[size_] = '\0';
    }

    void append(std::integral auto number) noexcept {
        char digits[24];
        append(settings::Writer(digits).number(static_cast<uint64_t>(number)).view());
    }

    void clear() noexcept { bytes_[size_ = 0] = '\0'; }

    [[nodiscard]] const char* c_str() const noexcept { return bytes_; }
    [[nodiscard]] std::string_view view() const noexcept { return {bytes_, size_}; }

private:
    size_t size_ = 0;
    char bytes_[kCapacity];
};

using Path = Text<PATH_MAX>;

using settings::take_field;

/// The number at the front of `text`, or 0.
inline uint64_t number_in(std::string_view text, int base = 10) noexcept {
    uint64_t number = 0;
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    std::from_chars(text.data(), text.data() + text.size(), number, base);
    return number;
}

/// All but the last component of a path.
inline std::string_view folder_of(std::string_view path) noexcept {
    return {path.data(), std::min(path.rfind('/'), path.size())};
}

}  // namespace strobo::collector

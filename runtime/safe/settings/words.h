#pragma once
// Text without allocation or exceptions. All of it is signal-safe.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace strobo::settings {

/// The variable's value; empty if it is unset.
std::string_view variable(char** environment, std::string_view name) noexcept;

/// Without white space at either end.
std::string_view trimmed(std::string_view text) noexcept;
/// Removes and returns what comes before the first `separator`, and drops the separator.
std::string_view take_field(std::string_view& text, char separator) noexcept;
/// What follows the last slash.
std::string_view base_name(std::string_view path) noexcept;
/// Ignores case. `lower` is in lower case.
bool is_word(std::string_view text, std::string_view lower) noexcept;
/// Decimal digits, with any white space around them.
std::optional<uint64_t> whole_number(std::string_view text) noexcept;

/// FNV-1a, which is the same on every host.
constexpr uint64_t hash_of(std::string_view text, uint64_t hash = 0xcbf29ce484222325) noexcept {
    for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
    return hash * 0x100000001b3;
}

/// Fills a buffer from its start, and keeps it terminated.
class Writer {
public:
    explicit Writer(std::span<char> buffer) noexcept : buffer_(buffer) { buffer_[0] = '\0'; }

    Writer& text(std::string_view words) noexcept;
    /// Pads with zeros to `width`.
    Writer& number(uint64_t value, int width = 1, unsigned base = 10) noexcept;
    /// As part of a file's name: at most `limit` letters, none of which needs quoting in a shell.
    Writer& name(std::string_view words, size_t limit) noexcept;

    [[nodiscard]] std::string_view view() const noexcept { return {buffer_.data(), size_}; }
    /// False if something was cut off.
    [[nodiscard]] bool fits() const noexcept { return fits_; }

private:
    void put(char letter) noexcept;

    std::span<char> buffer_;
    size_t size_ = 0;
    bool fits_ = true;
};

}  // namespace strobo::settings

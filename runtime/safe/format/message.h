#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace strobo::format {

constexpr uint64_t zigzag(int64_t value) noexcept {
    return static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63);
}

/// Writes Protocol Buffers' wire format into a fixed buffer. Signal-safe.
class Message {
public:
    explicit Message(std::span<char> buffer) noexcept : buffer_(buffer) {}

    template <typename Field>
    void number(Field field, uint64_t value) noexcept {
        varint(static_cast<uint64_t>(field) << 3);
        varint(value);
    }

    template <typename Field>
    void text(Field field, std::string_view value) noexcept {
        varint(static_cast<uint64_t>(field) << 3 | kLengthDelimited);
        varint(value.size());
        append(value);
    }

    /// Adds the fields of another message.
    void append(std::string_view bytes) noexcept {
        if (!has_room(bytes.size()) || bytes.empty()) return;
        std::memcpy(buffer_.data() + size_, bytes.data(), bytes.size());
        size_ += bytes.size();
    }

    /// `fill` writes the inner message's fields to this same object.
    template <typename Field, typename Fill>
    void nested(Field field, Fill fill) noexcept {
        varint(static_cast<uint64_t>(field) << 3 | kLengthDelimited);
        if (!has_room(kLengthBytes)) return;
        const size_t start = size_ += kLengthBytes;
        fill();
        // The length is known only now, so it is padded to the room kept for it.
        for (size_t i = 0, length = size_ - start; i < kLengthBytes; ++i, length >>= 7) {
            buffer_[start - kLengthBytes + i] = static_cast<char>((length & 0x7f) | (i + 1 < kLengthBytes ? 0x80 : 0));
        }
    }

    template <typename Field, typename ValueAt>
    void column(Field field, size_t count, ValueAt value_at) noexcept {
        nested(field, [&] {
            for (size_t i = 0; i < count; ++i) varint(value_at(i));
        });
    }

    [[nodiscard]] bool overflowed() const noexcept { return overflowed_; }
    [[nodiscard]] std::string_view bytes() const noexcept { return {buffer_.data(), size_}; }

private:
    static constexpr uint64_t kLengthDelimited = 2;
    static constexpr size_t kLengthBytes = 3;

    bool has_room(size_t bytes) noexcept {
        overflowed_ |= buffer_.size() - size_ < bytes;
        return !overflowed_;
    }

    void varint(uint64_t value) noexcept {
        for (; has_room(1); value >>= 7) {
            buffer_[size_++] = static_cast<char>(value < 0x80 ? value : value | 0x80);
            if (value < 0x80) return;
        }
    }

    std::span<char> buffer_;
    size_t size_ = 0;
    bool overflowed_ = false;
};

}  // namespace strobo::format

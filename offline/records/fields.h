#pragma once
// Reads what format::Message writes, trusting none of it.

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>
#include <utility>

#include "offline/records/records.h"

namespace strobo::records {

[[noreturn, gnu::noinline]] inline void refuse_number() { throw Damage("a number is out of range"); }

template <typename Number>
Number narrowed(uint64_t value, uint64_t highest = std::numeric_limits<Number>::max()) {
    if (value > highest) refuse_number();
    return static_cast<Number>(value);
}

constexpr int64_t unzigzag(uint64_t value) { return static_cast<int64_t>(value >> 1 ^ -(value & 1)); }
constexpr double signed_amount(uint64_t zigzag) { return static_cast<double>(unzigzag(zigzag)); }

/// Varints, read from first to last.
class Column {
public:
    Column() = default;
    explicit Column(std::string_view bytes) : rest_(bytes) {}

    [[nodiscard]] bool empty() const { return rest_.empty(); }

    uint64_t take() {
        uint64_t value = 0;
        for (int shift = 0; shift < 64 && !empty(); shift += 7) {
            const auto byte = static_cast<uint8_t>(rest_.front());
            rest_.remove_prefix(1);
            value |= uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) return value;
        }
        throw Damage("a message is malformed");
    }

    /// Calls `use(row, value)` for each row. One column at a time is several times quicker than one row at a time.
    template <typename Row, typename Use>
    void take_for_each(std::span<Row> rows, Use use) {
        if (rest_.size() >= rows.size() && are_small_numbers(rest_.substr(0, rows.size()))) {
            const char* byte = take_bytes(rows.size()).data();
            for (Row& row : rows) use(row, static_cast<uint8_t>(*byte++));
            return;
        }
        // A local copy stays in registers, since nothing that `use` writes to can be a part of it.
        Column own = *this;
        for (Row& row : rows) use(row, own.take_without_branching());
        *this = own;
    }

    /// How many varints are left, counting one that is cut.
    [[nodiscard]] size_t count() const {
        const auto is_last = [](char byte) { return static_cast<uint8_t>(byte) < 0x80; };
        return static_cast<size_t>(std::ranges::count_if(rest_, is_last)) + (empty() || is_last(rest_.back()) ? 0 : 1);
    }

    std::string_view take_bytes(uint64_t size) {
        if (size > rest_.size()) throw Damage("a message is malformed");
        return std::exchange(rest_, rest_.substr(size)).substr(0, size);
    }

private:
    static bool are_small_numbers(std::string_view bytes) {
        uint64_t all = 0;
        size_t at = 0;
        for (uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word, all |= word)
            std::memcpy(&word, &bytes[at], sizeof word);
        for (const char byte : bytes.substr(at)) all |= static_cast<uint8_t>(byte);
        return (all & 0x8080808080808080) == 0;
    }

    /// The lengths of a column's numbers follow no pattern, so a branch for each byte would often be mispredicted.
    [[gnu::always_inline]] uint64_t take_without_branching() {
        uint32_t word = UINT32_MAX;
        if (rest_.size() >= sizeof word) std::memcpy(&word, rest_.data(), sizeof word);
        const uint32_t last_bytes = ~word & 0x80808080;
        if (last_bytes == 0) [[unlikely]] {
            Column rest = *this;
            const uint64_t value = rest.take();
            *this = rest;
            return value;
        }
        rest_.remove_prefix(std::countr_zero(last_bytes) / 8 + 1);
        word &= last_bytes ^ (last_bytes - 1);
        return (word & 0x7f) | (word >> 1 & 0x3f80) | (word >> 2 & 0x1fc000) | (word >> 3 & 0xfe00000);
    }

    std::string_view rest_;
};

/// A field's value. Reading it as the other of the two types gives 0 or no bytes.
struct Value {
    uint64_t number = 0;
    std::string_view bytes;

    [[nodiscard]] double amount() const { return static_cast<double>(number); }
    [[nodiscard]] std::string text() const { return std::string(bytes); }
};

/// Calls `visit(Field, Value)` for each field.
template <typename Field, typename Visit>
void for_each_field(std::string_view message, Visit visit) {
    constexpr uint64_t kVarint = 0;
    constexpr uint64_t kLengthDelimited = 2;
    for (Column fields(message); !fields.empty();) {
        const uint64_t key = fields.take();
        const uint64_t type = key & 7;
        if (type != kVarint && type != kLengthDelimited) throw Damage("a message is malformed");
        const uint64_t number = fields.take();
        visit(static_cast<Field>(narrowed<uint32_t>(key >> 3)),
              type == kVarint ? Value{number} : Value{0, fields.take_bytes(number)});
    }
}

}  // namespace strobo::records

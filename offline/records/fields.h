#pragma once
// Reads what format::Message writes, trusting none of it.

#include <limits>
#include <string_view>
#include <utility>

#include "offline/records/records.h"

namespace strobo::records {

template <typename Number>
Number narrowed(uint64_t value, uint64_t highest = std::numeric_limits<Number>::max()) {
    if (value > highest) throw Damage("a number is out of range");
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

    std::string_view take_bytes(uint64_t size) {
        if (size > rest_.size()) throw Damage("a message is malformed");
        return std::exchange(rest_, rest_.substr(size)).substr(0, size);
    }

private:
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

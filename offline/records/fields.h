#pragma once
// Reading messages that may be forged: protozero only asserts that a field has the type it is read as.

#include <limits>
#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "offline/records/records.h"

namespace strobo::records {

template <typename Number>
Number narrowed(uint64_t value, uint64_t highest = std::numeric_limits<Number>::max()) {
    if (value > highest) throw Damage("a number is out of range");
    return static_cast<Number>(value);
}

inline double signed_amount(uint64_t zigzag) { return static_cast<double>(protozero::decode_zigzag64(zigzag)); }

/// Packed varints, read from first to last.
class Column {
public:
    Column() = default;
    explicit Column(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    [[nodiscard]] bool empty() const { return next_ == end_; }
    uint64_t take() {
        try {
            return protozero::decode_varint(&next_, end_);
        } catch (const protozero::exception&) {
            throw Damage("a column is too short");
        }
    }

private:
    const char* next_ = nullptr;
    const char* end_ = nullptr;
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
    try {
        for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
            Value value;
            if (reader.wire_type() == protozero::pbf_wire_type::varint) {
                value.number = reader.get_uint64();
            } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
                const auto view = reader.get_view();
                value.bytes = {view.data(), view.size()};
            } else {
                reader.skip();
            }
            visit(static_cast<Field>(reader.tag()), value);
        }
    } catch (const protozero::exception&) {
        throw Damage("a message is malformed");
    }
}

}  // namespace strobo::records

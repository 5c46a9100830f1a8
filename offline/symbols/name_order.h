#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace strobo::symbols {

/// Symbols in an order that puts a function's overloads side by side: that of their stems, without a method's
/// qualifiers. They are sorted by their first bytes at once, and by the rest only where someone looks.
class NameOrder {
public:
    explicit NameOrder(std::vector<const char*> symbols);

    [[nodiscard]] size_t size() const { return items_.size(); }
    /// The index in `symbols` of the one at this position.
    uint32_t at(size_t position);
    /// The positions of those that are equal to `stem` in this order. If there are none, both say where it would go.
    std::pair<size_t, size_t> positions_of(std::string_view stem);

private:
    struct Item {
        uint64_t prefix;
        uint32_t index;
        bool is_in_place = false;
    };

    /// Puts those with this prefix in their places, and returns their positions.
    std::pair<size_t, size_t> settle(uint64_t prefix);
    [[nodiscard]] std::string_view key_of(const Item& item) const;

    std::vector<const char*> symbols_;
    std::vector<Item> items_;
};

}  // namespace strobo::symbols

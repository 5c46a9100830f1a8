#include "offline/symbols/name_order.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "offline/symbols/names.h"

namespace strobo::symbols {
namespace {

/// A method's qualifiers come before its name in the mangling.
std::string_view overload_key(std::string_view stem) {
    return stem.starts_with("_ZN") ? stem.substr(std::min(stem.size(), stem.find_first_not_of("VKRO", 3))) : stem;
}

/// The first eight bytes, as a number that sorts as they do.
uint64_t prefix_of_key(std::string_view key) {
    uint64_t prefix = 0;
    for (size_t i = 0; i < sizeof prefix; ++i) prefix = prefix << 8 | (i < key.size() ? key[i] & 0xff : 0);
    return prefix;
}

/// Most symbols are long, and have no suffix that starts early enough to matter.
uint64_t prefix_of_symbol(const char* symbol) {
    constexpr size_t kHeadBytes = 16;
    const std::string_view head = overload_key({symbol, strnlen(symbol, kHeadBytes)}).substr(0, sizeof(uint64_t));
    const bool is_plain = head.size() == sizeof(uint64_t) &&
                          std::ranges::none_of(head, [](char letter) { return letter == '.' || letter == '@'; });
    return prefix_of_key(is_plain ? head : overload_key(stem_of(symbol)));
}

}  // namespace

NameOrder::NameOrder(std::vector<const char*> symbols) : symbols_(std::move(symbols)) {
    items_.reserve(symbols_.size());
    for (uint32_t index = 0; index < symbols_.size(); ++index)
        items_.push_back({prefix_of_symbol(symbols_[index]), index});
    std::ranges::sort(items_, {}, &Item::prefix);
}

std::string_view NameOrder::key_of(const Item& item) const { return overload_key(stem_of(symbols_[item.index])); }

std::pair<size_t, size_t> NameOrder::settle(uint64_t prefix) {
    const std::span alike(std::ranges::lower_bound(items_, prefix, {}, &Item::prefix),
                          std::ranges::upper_bound(items_, prefix, {}, &Item::prefix));
    if (!alike.empty() && !alike.front().is_in_place) {
        std::vector<std::pair<std::string_view, uint32_t>> keys;
        keys.reserve(alike.size());
        for (const Item& item : alike) keys.emplace_back(key_of(item), item.index);
        std::ranges::sort(keys);
        std::ranges::transform(keys, alike.begin(), [&](const auto& key) { return Item{prefix, key.second, true}; });
    }
    const auto first = static_cast<size_t>(alike.data() - items_.data());
    return {first, first + alike.size()};
}

uint32_t NameOrder::at(size_t position) {
    if (!items_[position].is_in_place) settle(items_[position].prefix);
    return items_[position].index;
}

std::pair<size_t, size_t> NameOrder::positions_of(std::string_view stem) {
    const std::string_view key = overload_key(stem);
    const auto [first, end] = settle(prefix_of_key(key));
    const auto alike = std::span(items_).subspan(first, end - first);
    const auto key_of_item = [&](const Item& item) { return key_of(item); };
    return {first + (std::ranges::lower_bound(alike, key, {}, key_of_item) - alike.begin()),
            first + (std::ranges::upper_bound(alike, key, {}, key_of_item) - alike.begin())};
}

}  // namespace strobo::symbols

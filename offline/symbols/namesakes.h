#pragma once
// Finds the functions that may be of one series, as profile/numbering.h has it, without demangling all the others.

#include <string_view>
#include <unordered_map>
#include <vector>

namespace strobo::symbols {

/// Whether a symbol's stem, or a name in the debug information, may hold a number that the compiler gave it.
inline bool may_be_numbered(std::string_view name) {
    for (const std::string_view mark : {"Ul", "$_", ".", "<lambda"}) {
        if (name.find(mark) != std::string_view::npos) return true;
    }
    return false;
}

/// Groups items by their names without the digits. A mangled name leaves out its first number, and LLVM the dot too.
template <typename Item>
class Namesakes {
public:
    void add(std::string_view name, Item item) { groups_[key_of(name)].push_back(item); }
    const std::vector<Item>& of(std::string_view name) { return groups_[key_of(name)]; }

private:
    static size_t key_of(std::string_view name) {
        size_t key = 0;
        for (const char letter : name) {
            if (letter != '.' && (letter < '0' || letter > '9')) key = key * 131 + letter;
        }
        return key;
    }

    std::unordered_map<size_t, std::vector<Item>> groups_;
};

}  // namespace strobo::symbols

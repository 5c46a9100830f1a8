#pragma once
// The page's long lists of numbers, which would be several times as large in JSON. assets/model/packed.js reads them.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

namespace strobo::exports::page {

using Json = nlohmann::ordered_json;

class Packer {
public:
    /// Appends the numbers as varints with the sign in their lowest bit. Returns [offset, count].
    Json add(std::span<const int64_t> numbers);
    /// All of them, deflated and in base64.
    [[nodiscard]] std::string text() const;

private:
    std::string bytes_;
};

}  // namespace strobo::exports::page

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace strobo::symbols {

/// What line tables say of the text of one source file.
struct SourceMarks {
    struct Place {
        uint32_t line;
        uint32_t column;  ///< In bytes, from 1. 0 if the compiler gave none.
    };

    std::string md5;            ///< 16 bytes, or empty. Clang records it from DWARF 5 on, and GCC never.
    std::vector<Place> places;  ///< Where code came from.
};

}  // namespace strobo::symbols

#pragma once
// The Python functions that a process met.

#include <cstdint>
#include <string>
#include <unordered_map>

namespace strobo::records {

struct PythonCode {
    std::string name, file;  ///< UTF-8, but for a path's bytes that Python could not decode either.
    uint32_t first_line = 0;
    std::string line_table;
};

struct Python {
    uint32_t minor_version = 0;                     ///< 0 unless its frames were read.
    std::unordered_map<uint32_t, PythonCode> code;  ///< By id.
};

/// Adds one blob's message, or throws Damage.
void decode_python(std::string_view message, Python& python);

/// The line of a format::PythonFrame's place. 0 for an instruction that has none.
uint32_t line_at(const PythonCode& code, uint32_t minor_version, uint32_t place);

}  // namespace strobo::records

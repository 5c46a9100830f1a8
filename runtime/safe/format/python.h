#pragma once
// How Python's frames lie among the native ones. Stored profiles depend on every number here.

#include "runtime/safe/format/schema.h"

namespace strobo::format {

/// No program or library has this id.
constexpr uint32_t kPythonModule = 0xffff;

/// A place in a code object.
struct PythonFrame {
    static constexpr int kPlaceBits = 24;
    static constexpr uint32_t kLastPlace = (1U << kPlaceBits) - 1;

    uint32_t code;   ///< Its id in the process, or 0 if it could not get one.
    uint32_t place;  ///< The instruction's index plus one, counting two bytes each. 0 before the first.

    [[nodiscard]] constexpr Frame packed() const noexcept {
        return Frame::of(kPythonModule, uint64_t{code} << kPlaceBits | place);
    }
    static constexpr PythonFrame in(Frame frame) noexcept {
        return {static_cast<uint32_t>(frame.offset() >> kPlaceBits), static_cast<uint32_t>(frame.bits & kLastPlace)};
    }
};

enum class PythonField : uint32_t {
    minor_version = 1,  ///< 11 for CPython 3.11. It says that the process's Python frames are read.
    code = 2,           ///< Repeated PythonCodeField.
};

/// Texts are as CPython holds them: characters of 1, 2 or 4 bytes.
enum class PythonCodeField : uint32_t {
    id = 1,
    name = 2,
    name_width = 3,
    file = 4,
    file_width = 5,
    first_line = 6,
    line_table = 7,  ///< Bytes, in the form of that version. The end of a very long one is left out.
};

}  // namespace strobo::format

#pragma once
// Where each version of CPython keeps what a walk of its frames needs. All of it is signal-safe.

#include <cstdint>
#include <optional>

namespace strobo::collector::python {

/// Offsets in bytes. One that a version lacks is 0.
struct Layout {
    uint16_t minor_version;

    /// In a thread's state: its innermost frame, or in 3.11 and 3.12 the evaluator's record that leads there.
    uint16_t thread_frame;
    uint16_t record_frame, record_previous;

    uint16_t frame_previous, frame_code;
    /// Up to 3.10 a number, and then a pointer into the code object.
    uint16_t frame_instruction;
    /// The byte that tells where a call of the evaluator ends: `is_entry` in 3.11, and `owner` from 3.12.
    uint16_t frame_entry_mark;

    /// Up to 3.13: what is set while a frame is not being evaluated, and what says that it is a generator's.
    uint16_t frame_saved_stack, frame_generator;
    /// From 3.14, no offset: the instruction after which a generator rests while it delegates to another.
    uint16_t yield_from;

    uint16_t code_name, code_file, code_first_line, code_line_table, code_instructions;
    /// Only in free-threaded builds from 3.14, where each thread can run a copy of the instructions.
    uint16_t frame_copy_number, code_copies;

    uint16_t object_type = 8, object_size = 16, bytes_content = 32;
    uint16_t text_length = 16, text_state = 32, ascii_content;
    /// In that word, which then has the bytes of a character in three bits, and a bit each for compact and ASCII.
    uint16_t text_state_shift = 2;
};

/// For 3.9 to 3.12.
std::optional<Layout> fixed_layout(uint32_t minor_version) noexcept;
/// From 3.13, by the debug offsets that start `_PyRuntime`. Missing unless this code knows how those are arranged.
std::optional<Layout> published_layout(uint32_t minor_version, uintptr_t runtime) noexcept;

}  // namespace strobo::collector::python

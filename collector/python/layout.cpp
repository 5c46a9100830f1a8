#include "collector/python/layout.h"

#include <string_view>

#include "collector/system/memory.h"

namespace strobo::collector::python {
namespace {

// clang-format off
constexpr Layout kFixedLayouts[] = {
    {.minor_version = 9, .thread_frame = 24, .frame_previous = 24, .frame_code = 32, .frame_instruction = 104,
     .frame_saved_stack = 72, .frame_generator = 96,
     .code_name = 112, .code_file = 104, .code_first_line = 40, .code_line_table = 120, .ascii_content = 48},
    {.minor_version = 10, .thread_frame = 24, .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
     .frame_saved_stack = 80, .frame_generator = 88,
     .code_name = 112, .code_file = 104, .code_first_line = 40, .code_line_table = 120, .ascii_content = 48},
    {.minor_version = 11, .thread_frame = 56, .record_frame = 8, .record_previous = 16,
     .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_entry_mark = 68,
     .frame_saved_stack = 64, .frame_generator = 69,
     .code_name = 128, .code_file = 112, .code_first_line = 72, .code_line_table = 136, .code_instructions = 184,
     .ascii_content = 48},
    {.minor_version = 12, .thread_frame = 56, .record_frame = 0, .record_previous = 8,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_entry_mark = 70,
     .frame_saved_stack = 64, .frame_generator = 70,
     .code_name = 128, .code_file = 112, .code_first_line = 68, .code_line_table = 136, .code_instructions = 192,
     .ascii_content = 40},
};
// clang-format on

/// Where in the debug offsets each group of them starts, in bytes. The order within a group has not changed.
struct PublishedPlaces {
    uint16_t minor_version;
    uint16_t current_frame, frame, code, object_type, bytes, text;
    uint8_t yield_value;  ///< That opcode.
};
constexpr PublishedPlaces kPublishedPlaces[] = {
    {13, 184, 232, 280, 360, 520, 544, 0},
    {14, 208, 256, 320, 408, 600, 624, 120},
    {15, 208, 320, 384, 472, 696, 720, 119},
};

}  // namespace

std::optional<Layout> fixed_layout(uint32_t minor_version) noexcept {
    for (const Layout& layout : kFixedLayouts) {
        if (layout.minor_version == minor_version) return layout;
    }
    return std::nullopt;
}

std::optional<Layout> published_layout(uint32_t minor_version, uintptr_t runtime) noexcept {
    struct {
        char cookie[8];
        uint64_t words[127];
    } offsets{};
    if (!copy_if_readable(&offsets, runtime, sizeof offsets) || std::string_view(offsets.cookie, 8) != "xdebugpy")
        return std::nullopt;
    const auto at = [&](size_t place, size_t index = 0) {
        return static_cast<uint16_t>(offsets.words[place / sizeof(uint64_t) - 1 + index]);
    };
    const bool is_free_threaded_14 = at(16) != 0 && minor_version >= 14;
    for (const PublishedPlaces& places : kPublishedPlaces) {
        if (places.minor_version != minor_version) continue;
        return Layout{.minor_version = places.minor_version,
                      .thread_frame = at(places.current_frame),
                      .frame_previous = at(places.frame),
                      .frame_code = at(places.frame, 1),
                      .frame_instruction = at(places.frame, 2),
                      .frame_entry_mark = at(places.frame, 4),
                      .frame_saved_stack = static_cast<uint16_t>(minor_version == 13 ? 64 : 0),
                      .frame_generator = at(places.frame, 4),
                      .yield_from = static_cast<uint16_t>(1 << 8 | places.yield_value),
                      .code_name = at(places.code, 2),
                      .code_file = at(places.code),
                      .code_first_line = at(places.code, 4),
                      .code_line_table = at(places.code, 3),
                      .code_instructions = at(places.code, 8),
                      .frame_copy_number = is_free_threaded_14 ? at(places.frame, 6) : uint16_t{0},
                      .code_copies = is_free_threaded_14 ? at(places.code, 9) : uint16_t{0},
                      .object_type = at(places.object_type),
                      .object_size = at(places.bytes),
                      .bytes_content = at(places.bytes, 1),
                      .text_length = at(places.text, 1),
                      .text_state = at(places.text),
                      .ascii_content = at(places.text, 2),
                      .text_state_shift = static_cast<uint16_t>(is_free_threaded_14 ? 8 : 2)};
    }
    return std::nullopt;
}

}  // namespace strobo::collector::python

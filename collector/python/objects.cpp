#include "collector/python/objects.h"

#include <algorithm>

namespace strobo::collector::python {
namespace {

/// Each holds a page's number and an epoch.
std::atomic<uintptr_t> lately_readable[512];

}  // namespace

bool Objects::try_page(uintptr_t address) noexcept {
    const uintptr_t page = address / kSmallestPage;
    std::atomic<uintptr_t>& lately = lately_readable[page % std::size(lately_readable)];
    footprint.add(address_of(&lately), sizeof lately);
    const bool is_known = own_stack_.holds(address) ||
                          (are_alive_ && page != 0 && lately.load(std::memory_order_relaxed) == (page | epoch_));
    if (!is_known) {
        if (!is_readable(address)) return false;
        lately.store(page | epoch_, std::memory_order_relaxed);
    }
    mapped_pages_[page % std::size(mapped_pages_)] = page;
    return true;
}

std::optional<std::string_view> Objects::content_at(uintptr_t start, size_t bytes) noexcept {
    for (uintptr_t at = start; at < start + bytes; at = (at | (kSmallestPage - 1)) + 1) {
        if (!is_mapped(at)) return std::nullopt;
    }
    return std::string_view(pointer_to<const char>(start), bytes);
}

bool Objects::has_type(uintptr_t object, Type& type) noexcept {
    const uintptr_t found = read(object + layout_.object_type);
    if (found == 0) return false;
    if (found == type.address.load(std::memory_order_relaxed)) return true;
    const uintptr_t name = read(found + layout_.object_size + sizeof(size_t));
    // With the zero at its end, or else "str" would match "struct".
    const std::string_view whole(type.name.data(), type.name.size() + 1);
    if (name > UINTPTR_MAX - whole.size() || content_at(name, whole.size()) != whole) return false;
    type.address.store(found, std::memory_order_relaxed);
    return true;
}

std::optional<Text> Objects::text_of(uintptr_t object, size_t most_bytes) noexcept {
    if (!has_type(object, text_type)) return std::nullopt;
    const uint32_t state = read<uint32_t>(object + layout_.text_state) >> layout_.text_state_shift;
    const uint32_t width = state & 7;
    constexpr uint32_t kCompact = 8, kAscii = 16;
    if ((state & kCompact) == 0 || (width != 1 && width != 2 && width != 4)) return std::nullopt;
    const size_t more_header = (state & kAscii) != 0 ? 0 : layout_.minor_version < 12 ? 24 : 16;
    const size_t length = std::min(read(object + layout_.text_length), most_bytes / width);
    const auto bytes = content_at(object + layout_.ascii_content + more_header, length * width);
    if (!bytes) return std::nullopt;
    footprint.add(object, address_of(bytes->data()) + bytes->size() - object);
    return Text{*bytes, width};
}

std::optional<std::string_view> Objects::bytes_of(uintptr_t object, size_t most_bytes) noexcept {
    if (!has_type(object, bytes_type)) return std::nullopt;
    const size_t size = std::min(read(object + layout_.object_size), most_bytes);
    footprint.add(object, layout_.bytes_content + size);
    return content_at(object + layout_.bytes_content, size);
}

}  // namespace strobo::collector::python
